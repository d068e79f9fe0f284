/* Series, channel, z and time: which of a file's planes make the frames that were asked for.
 *
 * A decoder opens one series, and numbers its planes with the channel running fastest, then the
 * slice, then the time point. A frame is the channels of one slice. */
#ifndef CN_IO_AXES_H
#define CN_IO_AXES_H

#include "io/decoder.h"

typedef enum cn_plane_axis { CN_CHANNEL_AXIS, CN_SLICE_AXIS, CN_TIME_AXIS } cn_plane_axis;
enum { CN_PLANE_AXES = 3, CN_MOST_STORED_AXES = 8 };

/* The axes along which a file stores its planes, the fastest first. Several may be of one kind. */
typedef struct cn_plane_order {
    size_t count;
    cn_plane_axis kinds[CN_MOST_STORED_AXES];
    uint64_t sizes[CN_MOST_STORED_AXES];
} cn_plane_order;

/* Adds a slower axis: C, Z, or any other letter for time. False if there is no room. */
bool cn_order_add(cn_plane_order *order, char letter, uint64_t size);

uint64_t cn_order_size(const cn_plane_order *order, cn_plane_axis kind);
uint64_t cn_order_planes(const cn_plane_order *order);

/* A plane's index along each stored axis, and its place among the stored planes. */
void cn_order_indices(const cn_plane_order *order, uint64_t plane, uint64_t *indices);
uint64_t cn_order_place(const cn_plane_order *order, uint64_t plane);

/* After cn_set_shape for one plane. It stands in for cn_set_frames. */
cornu_status cn_set_axes(cn_recording *recording, uint64_t channels, uint64_t slices,
                         uint64_t times, cn_error *error);

/* The one of recording->series_names to open. */
cornu_status cn_choose_series(const cn_recording *recording, size_t *series, cn_error *error);

enum { CN_ALL = -1 };

typedef struct cn_plane_choice {
    ptrdiff_t channel, slice; /* or CN_ALL */
} cn_plane_choice;

/* By the options. Fails where their purpose needs a choice that they do not make. */
cornu_status cn_choose_planes(const cn_recording *recording, cn_plane_choice *choice,
                              cn_error *error);

/* For messages and listings: "0 (DAPI), 1 (GFP)", cut short where it is long. */
enum { CN_NAME_LIST_SIZE = 512 };
char *cn_list_names(const cn_paths *names, size_t count, char list[CN_NAME_LIST_SIZE]);

#endif
