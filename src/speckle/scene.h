/* What the simulation's kernels share with the host. */
#ifndef CN_SPECKLE_SCENE_H
#define CN_SPECKLE_SCENE_H

typedef struct cn_speckle_scene {
    int width, height;
    float cutoff;        /* of the pupil, in cycles per pixel */
    float amplitude;     /* of each random number, so that the field's mean intensity is 1 */
    float moving, still; /* the amplitudes of the two fields */
    float coherent;      /* the share of the light that makes speckle */
    float level, top, gain, read_noise;
    int pixel_bytes;
} cn_speckle_scene;

/* Over a step, the field keeps one share of itself and takes another from a new random field. */
typedef struct cn_renewal {
    float kept, fresh, vessel_kept, vessel_fresh;
} cn_renewal;

#endif
