/* Any template, as the host and the kernels both see it: layers, each with a list of couplings.
 *
 * The signals that cells read (u, and the y or x of a layer) are planes. A function of a template
 * is a constant plus ramps, each of which rises from 0 to 1; a step is a very steep ramp. So one
 * instruction finds a ramp, and no table is searched. */
#ifndef CN_CNN_COUPLINGS_H
#define CN_CNN_COUPLINGS_H

#define CN_CELL_LAYERS 8

/* What a weight multiplies, where d is a neighbour in `source` plus centre_share times the cell
 * itself in `centre`: the neighbour; ramp(d); d ramp(d); d ramp(|d|). */
enum { CN_LINEAR, CN_RAMP, CN_PRODUCT, CN_EVEN_PRODUCT };

/* Which of the nine weights count. They are 3 x 3 neighbours, or seven of one row. */
enum { CN_CENTRE = 0020, CN_CROSS = 0252, CN_RING = 0757, CN_SQUARE = 0777, CN_ROW = 0177 };

/* Aligned, so that a GPU reads it in few loads. */
typedef struct __attribute__((aligned(16))) cn_coupling {
    float weights[9]; /* times dt / tau */
    float slope, offset, centre_share;
    int kind, shape;
    int source, centre;
    int row;   /* of CN_ROW, from the cell's own */
    int delay; /* in steps */
    /* A signal keeps its past in so many planes, which take turns. 0 is the input, whose second
     * plane is what it was before time 0. */
    int source_planes, centre_planes;
    int term; /* couplings of one term share their mismatch */
    int taps; /* a bit for each weight that is not zero */
} cn_coupling;

/* An Euler step is x <- restrain(keep x + bias + gain y + couplings). */
typedef struct cn_cell_layer {
    int first, end;                /* its couplings */
    int output_plane, state_plane; /* -1 where no cell reads them */
    float rate, keep, gain;        /* the rate is dt / tau */
} cn_cell_layer;

typedef struct cn_cell_stack {
    cn_cell_layer layers[CN_CELL_LAYERS];
    int count;
    int input_plane; /* -1 if only the biases need u */
    int planes;      /* without delays */
    int reach;       /* of any coupling, with its weights of zero */
    int is_binary;   /* y is the sign of x */
} cn_cell_stack;

/* The tiles of gpu_layer_tiles.cl. A variant is the most layers that it holds. A work-item has four
 * columns. OpenCL's planes must fit in 32 KB. */
#define CN_LAYER_TILE_WIDTH(variant, is_cuda) ((is_cuda) && (variant) <= 2 ? 128 : 64)
#define CN_LAYER_TILE_ITEMS(variant, is_cuda) ((is_cuda) && (variant) == 4 ? 512 : 256)
#define CN_LAYER_TILE_HEIGHT(variant, is_cuda)                                                     \
    (((variant) <= 2 ? 64 : 128 / (variant)) * ((is_cuda) && (variant) > 2 ? 2 : 1))
#define CN_PORTABLE_TILE_CELLS 8192

#endif
