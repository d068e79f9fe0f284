/* Finds the particles in each frame of a file: detect HOLOGRAM WAVELENGTH PIXEL Z */
#include <cornu/cornu.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cornu_context *context, cornu_status status)
{
    if (status != CORNU_OK) {
        fprintf(stderr, "%s\n", cornu_context_error(context));
        exit(EXIT_FAILURE);
    }
}

static const double *column(const cornu_table *table, const char *name)
{
    return cornu_table_column_data(table, (size_t)cornu_table_find(table, name));
}

static void print_results(cornu_context *context, cornu_operation *detect)
{
    for (;;) {
        cornu_table *found = NULL;
        check(context, cornu_operation_pull_table(detect, NULL, &found));
        if (!found)
            return;
        for (size_t row = 0; row < cornu_table_rows(found); row++)
            printf("%.2f %.2f %.2f\n", column(found, "x_um")[row], column(found, "y_um")[row],
                   column(found, "z_um")[row]);
        cornu_table_release(found);
    }
}

int main(int argc, char **argv)
{
    cornu_context *context = argc == 5 ? cornu_context_create() : NULL;
    if (!context) {
        fputs("usage: detect hologram.png 632.8nm 0.75um 0:1100um\n", stderr);
        return EXIT_FAILURE;
    }
    cornu_reader *reader = NULL;
    cornu_operation *detect = NULL;
    check(context, cornu_reader_open(context, argv[1], NULL, &reader));
    check(context, cornu_operation_create(context, "holo.detect", &detect));
    check(context, cornu_operation_set(detect, "wavelength", argv[2]));
    check(context, cornu_operation_set(detect, "pixel", argv[3]));
    check(context, cornu_operation_set(detect, "z", argv[4]));

    for (size_t index = 0;; index++) {
        cornu_array *frame = NULL;
        check(context, cornu_reader_read(context, reader, index, &frame));
        if (!frame)
            break;
        check(context, cornu_operation_push(detect, NULL, frame));
        cornu_array_release(frame);
        print_results(context, detect);
    }
    check(context, cornu_operation_flush(detect));
    print_results(context, detect);

    cornu_operation_release(detect);
    cornu_reader_release(reader);
    cornu_context_release(context);
    return EXIT_SUCCESS;
}
