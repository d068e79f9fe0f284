#include "io/lossless_jpeg.h"

#include "io/source.h"

#include <string.h>

enum { FRAME = 0xc3, TABLES = 0xc4, FIRST_RESTART = 0xd0, START = 0xd8, SCAN = 0xda };
enum { RESTART_INTERVAL = 0xdd, MOST_COMPONENTS = 4, MOST_TABLES = 4, LONGEST_CODE = 16 };

/* Codes of one length are consecutive numbers. */
typedef struct huffman_table {
    const uint8_t *counts, *values; /* counts[n] codes have n + 1 bits */
} huffman_table;

typedef struct stream {
    const uint8_t *next, *end;
    uint64_t bits;
    int held, invented; /* bits; the last `invented` stand in for data that has ended */
    size_t width, height, components, restart_pixels;
    unsigned precision, predictor, shift;
    huffman_table tables[MOST_TABLES], chosen[MOST_COMPONENTS];
} stream;

static size_t load_pair(const uint8_t *bytes)
{
    return cn_load(bytes, 2, true);
}

static bool take_frame(stream *self, const uint8_t *body, size_t size)
{
    if (size < 6 || body[5] < 1 || body[5] > MOST_COMPONENTS || size < 6 + 3 * (size_t)body[5])
        return false;
    self->precision = body[0];
    self->height = load_pair(body + 1);
    self->width = load_pair(body + 3);
    self->components = body[5];
    for (size_t i = 0; i < self->components; i++)
        if (body[7 + 3 * i] != 0x11) /* subsampled */
            return false;
    return self->precision >= 2 && self->precision <= 16;
}

static bool take_tables(stream *self, const uint8_t *body, size_t size)
{
    while (size > LONGEST_CODE) {
        size_t length = 1 + LONGEST_CODE;
        for (size_t i = 1; i <= LONGEST_CODE; i++)
            length += body[i];
        if (body[0] >= MOST_TABLES || length > size)
            return false;
        self->tables[body[0]] = (huffman_table){body + 1, body + 1 + LONGEST_CODE};
        body += length;
        size -= length;
    }
    return size == 0;
}

static bool take_scan(stream *self, const uint8_t *body, size_t size)
{
    if (self->components == 0 || size != 4 + 2 * self->components || body[0] != self->components)
        return false;
    for (size_t i = 0; i < self->components; i++) {
        const unsigned table = body[2 + 2 * i] >> 4;
        if (table >= MOST_TABLES || !self->tables[table].counts)
            return false;
        self->chosen[i] = self->tables[table];
    }
    self->predictor = body[size - 3];
    self->shift = body[size - 1] & 15;
    return self->predictor >= 1 && self->predictor <= 7 && self->shift < self->precision;
}

/* Stops at the first coded byte. */
static bool take_headers(stream *self)
{
    if (self->end - self->next < 2 || load_pair(self->next) != (0xff00 | START))
        return false;
    for (self->next += 2; self->end - self->next >= 4 && self->next[0] == 0xff;) {
        const uint8_t marker = self->next[1], *body = self->next + 4;
        const size_t length = load_pair(self->next + 2);
        if (length < 2 || length + 2 > (size_t)(self->end - self->next))
            return false;
        self->next += length + 2;
        if (marker == SCAN)
            return take_scan(self, body, length - 2);
        if (marker == RESTART_INTERVAL && length == 4)
            self->restart_pixels = load_pair(body);
        if ((marker == FRAME && !take_frame(self, body, length - 2)) ||
            (marker == TABLES && !take_tables(self, body, length - 2)))
            return false;
    }
    return false;
}

/* A zero follows each 0xff of the data; anything else there is a marker. */
static void refill(stream *self)
{
    for (; self->held < 2 * LONGEST_CODE; self->held += 8) {
        const ptrdiff_t left = self->end - self->next;
        const bool has_byte = left >= 1 && (self->next[0] != 0xff || (left >= 2 && !self->next[1]));
        self->bits = self->bits << 8 | (has_byte ? self->next[0] : 0);
        self->next += !has_byte ? 0 : self->next[0] == 0xff ? 2 : 1;
        self->invented += has_byte ? 0 : 8;
    }
}

static int peek_bits(const stream *self, int count)
{
    return (int)(self->bits >> (self->held - count) & ((1U << count) - 1));
}

/* A code gives the number of bits that follow it. False for one that is not in the table. */
static bool take_difference(stream *self, huffman_table table, int *difference)
{
    refill(self);
    for (int length = 1, first = 0, index = 0; length <= LONGEST_CODE; length++) {
        const int count = table.counts[length - 1], place = peek_bits(self, length) - first;
        if (place >= 0 && place < count) {
            const int size = table.values[index + place], extra = size < 16 ? size : 0;
            self->held -= length;
            const int bits = peek_bits(self, extra);
            self->held -= extra;
            *difference = size >= 16              ? 32768
                          : 2 * bits < 1 << extra ? bits - (1 << extra) + 1
                                                  : bits;
            return size <= 16 && self->held >= self->invented;
        }
        index += count;
        first = 2 * (first + count);
    }
    return false;
}

static bool take_restart(stream *self)
{
    self->held = self->invented = 0;
    if (self->end - self->next < 2 || (load_pair(self->next) & ~7U) != (0xff00 | FIRST_RESTART))
        return false;
    self->next += 2;
    return true;
}

static int predict(unsigned predictor, int left, int above, int corner)
{
    const int predictions[] = {left,
                               above,
                               corner,
                               left + above - corner,
                               left + ((above - corner) >> 1),
                               above + ((left - corner) >> 1),
                               (left + above) >> 1};
    return predictions[predictor - 1];
}

static bool take_samples(stream *self, uint16_t *samples, size_t count)
{
    const size_t step = self->components, row_size = self->width * step;
    size_t top = 0; /* where the rows since the last restart begin */
    size_t component = 0;
    for (size_t i = 0, x = 0; i < count; i++, x = x + 1 < row_size ? x + 1 : 0) {
        if (self->restart_pixels > 0 && i - top == self->restart_pixels * step) {
            if (x > 0 || !take_restart(self))
                return false;
            top = i;
        }
        int value = 0;
        if (!take_difference(self, self->chosen[component], &value))
            return false;
        component = component + 1 < step ? component + 1 : 0;
        if (i - top < row_size)
            value += x < step ? 1 << (self->precision - self->shift - 1) : samples[i - step];
        else if (x < step)
            value += samples[i - row_size];
        else
            value += predict(self->predictor, samples[i - step], samples[i - row_size],
                             samples[i - row_size - step]);
        samples[i] = (uint16_t)value;
    }
    return true;
}

cornu_status cn_lossless_jpeg_decode(const uint8_t *bytes, size_t size, uint16_t *samples,
                                     size_t count, cn_error *error)
{
    stream self = {.next = bytes, .end = bytes + size};
    if (!take_headers(&self) || self.width * self.height * self.components < count)
        return cn_damaged(error, "its JPEG data is damaged, or is not lossless");
    if (!take_samples(&self, samples, count))
        return cn_damaged(error, "its lossless JPEG data is truncated or damaged");
    for (size_t i = 0; self.shift > 0 && i < count; i++)
        samples[i] = (uint16_t)(samples[i] << self.shift);
    return CORNU_OK;
}
