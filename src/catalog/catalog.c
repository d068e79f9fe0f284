/* The table of all operations. */
#include "operation/operation.h"

#include <string.h>

#define OPERATION(descriptor) extern const cornu_descriptor descriptor;
#include "catalog/operations.def"
#undef OPERATION

static const cornu_descriptor *const descriptors[] = {
#define OPERATION(descriptor) &(descriptor),
#include "catalog/operations.def"
    NULL};

const cornu_descriptor *cornu_descriptor_at(size_t index)
{
    return index < CN_COUNT(descriptors) ? descriptors[index] : NULL;
}

const cornu_descriptor *cornu_descriptor_find(const char *name)
{
    for (size_t i = 0; descriptors[i]; i++)
        if (strcmp(descriptors[i]->name, name) == 0)
            return descriptors[i];
    return NULL;
}

cornu_status cornu_operation_create(cornu_context *context, const char *name,
                                    cornu_operation **operation)
{
    *operation = NULL;
    const cornu_descriptor *descriptor = cornu_descriptor_find(name);
    if (!descriptor)
        return cn_fail(&context->error, CORNU_ERROR_USAGE, "there is no operation '%s'", name);
    return cn_operation_create(context, descriptor, operation);
}
