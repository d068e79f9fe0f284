/* The lengths that every back end transforms fast. Padding chooses among them. */
#ifndef CN_FFT_LENGTHS_H
#define CN_FFT_LENGTHS_H

#define CN_FFT_LENGTHS                                                                             \
    64, 128, 192, 256, 384, 512, 640, 768, 1024, 1280, 1536, 1728, 2048, 2560, 3072, 3456, 4096,   \
        5120, 6144, 6912, 8192, 10240, 12288, 16384

#define CN_FFT_MAX_LENGTH 16384

#endif
