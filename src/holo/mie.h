/* Lorenz-Mie scattering by a homogeneous sphere, after Bohren and Huffman, "Absorption and
 * Scattering of Light by Small Particles" (1983), chapter 4. Time goes as exp(-iwt), so a sphere
 * that absorbs has a positive imaginary index.
 *
 * The size parameter is pi * diameter / wavelength in the medium, and may lie between 0.01 and
 * 5000. Nothing here allocates or keeps state. */
#ifndef CN_HOLO_MIE_H
#define CN_HOLO_MIE_H

/* How many terms bring the series within about 1e-7 of its forward value (Wiscombe, 1980). */
int cn_mie_term_count(double size_parameter);

/* Sets a[n-1] and b[n-1] for n = 1..count, which may be more or fewer than the series needs. The
 * index is the sphere's over the medium's, and not 0. `work` has room for count values. */
void cn_mie_coefficients(double size_parameter, double _Complex relative_index, int count,
                         double _Complex *a, double _Complex *b, double _Complex *work);

/* Sets pi_n and tau_n at one scattering angle, already multiplied by (2n+1)/(n(n+1)), so that
 * S1 = sum(a pi + b tau) and S2 = sum(a tau + b pi). */
void cn_mie_angle_terms(double cosine, int count, double *pi, double *tau);

#endif
