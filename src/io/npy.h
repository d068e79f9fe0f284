/* What reading and writing NumPy's .npy have in common. */
#ifndef CN_IO_NPY_H
#define CN_IO_NPY_H

#include <cornu/array.h>

#define CN_NPY_SIGNATURE "\x93NUMPY"

/* NumPy's code without the byte order, such as "u2"; NULL past the last type. */
const char *cn_npy_code(cornu_dtype dtype);

#endif
