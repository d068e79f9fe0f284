/* What the kernels that screen frames share with the host. See screen.h. */
#ifndef CN_SPECKLE_TILES_H
#define CN_SPECKLE_TILES_H

enum { CN_TILE = 16, CN_TILE_PIXELS = CN_TILE * CN_TILE };

typedef struct cn_tiling {
    int width, height, columns, rows;
    int pixel_bytes;   /* 4 for floats */
    float saturation;  /* the clip level if the user gave it, else 0 */
    float black;       /* the level without light */
    float least_light; /* above that; an area with less is dark. May be 0 */
    int is_for_runs;   /* in which light that goes out makes an edge in time */
} cn_tiling;

typedef struct cn_tile {
    float mean, variance, least, greatest;
    float reach;   /* what speckle like this tile's seldom exceeds */
    float clipped; /* pixels at the top of the frame's values */
    float bright;  /* and those just below, which tell how the speckle's tail falls */
} cn_tile;

typedef struct cn_remedy {
    float glint;      /* pixels from this value up are a glint; CN_NO_LEVEL where there is none */
    float stand_in;   /* what a clipped pixel would have been; 0 where there is none */
    int borders_dark; /* the edge of a dark area may run through it */
} cn_remedy;

#define CN_NO_LEVEL 3e38f

/* The words that tell what was found in a frame. */
enum {
    CN_PEAK_BITS,  /* of the greatest value, as a float */
    CN_AT_PEAK,    /* pixels */
    CN_PILED,      /* those of them that lie among darker ones */
    CN_NEAR_PEAK,  /* and the pixels there that lie just below */
    CN_BLEMISHED,  /* tiles that need repair */
    CN_CLIPPED,    /* pixels */
    CN_LOST_TILES, /* that are too clipped to repair */
    CN_FINDINGS
};

#endif
