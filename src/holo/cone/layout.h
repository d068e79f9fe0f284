/* What the host tells the kernels about one plane in a diverging beam. */
#ifndef CN_HOLO_CONE_LAYOUT_H
#define CN_HOLO_CONE_LAYOUT_H

typedef struct cn_cone_plane {
    int width, height, padded_width, padded_height;
    int is_orthographic, is_fresnel;
    int band_x, band_y;   /* the highest frequencies that stay, in cycles over the padded frame */
    float slope;          /* the sensor's pixel over the source's distance L */
    float sine_x, sine_y; /* of the wave with one cycle over the padded frame */
    float depth;          /* z', in wavelengths */
    float spherical;      /* the phase in sine^4 beyond a plane wave's, in cycles */
    float bend;           /* L^2 / 2z', in wavelengths; 0 for the stereographic remapping */
    float scale;          /* a pixel of the result, magnified onto the sensor, in its pixels */
} cn_cone_plane;

#endif
