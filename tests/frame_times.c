/* Prints the time of each frame of a file, for the tests in Python. Options follow the path. */
#include <cornu/cornu.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    if (count < 2)
        return CORNU_ERROR_USAGE;
    cornu_context *context = cornu_context_create();
    cornu_reader *reader = NULL;
    cornu_status status =
        cornu_reader_open(context, arguments[1], (const char **)arguments + 2, &reader);
    for (ptrdiff_t i = 0; status == CORNU_OK && i < cornu_reader_frames(reader); i++) {
        cornu_array *frame = NULL;
        status = cornu_reader_read(context, reader, (size_t)i, &frame);
        if (frame)
            printf("%.9f\n", cornu_array_get(frame, "time_s"));
        cornu_array_release(frame);
    }
    cornu_reader_release(reader);
    cornu_context_release(context);
    return (int)status;
}
