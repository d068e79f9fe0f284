/* What the page builds its palette and forms from. */
#ifndef EDITOR_CATALOG_H
#define EDITOR_CATALOG_H

#include "reply.h"

#include <cornu/cornu.h>

/* {name, summary, help, inputs, outputs, parameters, reach, origin}; each field with the keys that
 * apply. */
json_t *descriptor_json(const cornu_descriptor *descriptor);

/* A descriptor for each type of node. */
json_t *types_json(void);

/* The table of `cornu cnn list --details`. */
json_t *templates_json(cornu_context *context);

#endif
