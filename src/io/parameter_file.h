/* Parameters whose value may be the name of a file that holds it. Operations never open the file:
 * whoever sets the parameter passes on the text. */
#ifndef CN_IO_PARAMETER_FILE_H
#define CN_IO_PARAMETER_FILE_H

#include "core/field.h"

/* True if the field allows it, and the value is a file that exists or looks like a path. */
bool cn_parameter_names_file(const cornu_field *field, const char *value);

/* The text as UTF-8, ending in a line break, which tells it from a name. Release with free. */
cornu_status cn_parameter_file_read(const char *path, char **text, cn_error *error);

#endif
