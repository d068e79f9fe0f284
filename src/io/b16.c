/* PCO's .b16: one frame of 16 bits, which may begin with the camera's time stamp. */
#include "io/decoder.h"
#include "io/stamp.h"

#include <string.h>

enum { HEADER_LENGTH_AT = 8, WIDTH_AT = 12, HEIGHT_AT = 16, SHORTEST_HEADER = 20 };

static bool recognises_b16(const uint8_t *head)
{
    return memcmp(head, "PCO-", 4) == 0;
}

static cornu_status read_stamp(cn_recording *recording, cn_error *error)
{
    uint16_t pixels[CN_STAMP_PIXELS];
    if (!cn_has_room_for_stamp(recording))
        return CORNU_OK;
    CN_TRY(
        cn_source_read(&recording->source, recording->layout.offset, pixels, sizeof pixels, error));
    cn_decode_samples(recording->layout.coding, CORNU_UINT16, pixels, CN_STAMP_PIXELS, pixels);
    recording->metadata.time_s = cn_stamp_time(pixels);
    return CORNU_OK;
}

static cornu_status open_b16(cn_recording *recording, cn_error *error)
{
    uint8_t header[SHORTEST_HEADER];
    CN_TRY(cn_source_read(&recording->source, 0, header, sizeof header, error));
    recording->layout = (cn_file_layout){.coding = cn_plain_coding(CORNU_UINT16, false),
                                         .offset = cn_load32(header + HEADER_LENGTH_AT)};
    if (recording->layout.offset < SHORTEST_HEADER)
        return cn_damaged(error, "its .b16 header is damaged");
    CN_TRY(cn_set_shape(recording, CORNU_UINT16, cn_load32(header + WIDTH_AT),
                        cn_load32(header + HEIGHT_AT), 1, error));
    CN_TRY(cn_file_layout_set_frames(recording, 1, error));
    return read_stamp(recording, error);
}

const cn_decoder cn_b16_decoder = {
    .name = "b16", .recognises = recognises_b16, .open = open_b16, .read = cn_file_layout_read};
