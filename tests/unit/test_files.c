/* The reader and the writer, where the command line does not reach. */
#include "harness.h"
#include "scratch.h"

#include "io/output.h"
#include "os/file.h"
#include "os/folder.h"

#include <cornu/cornu.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

static cornu_context *context;

#define assert_done(call)                                                                          \
    do {                                                                                           \
        if ((call) != CORNU_OK)                                                                    \
            fail_msg("%s: %s", #call, cornu_context_error(context));                               \
    } while (0)

static int enter_folder(void **state)
{
    (void)state;
    context = cornu_context_create();
    return !enter_scratch_folder();
}

static int leave_folder(void **state)
{
    (void)state;
    cornu_context_release(context);
    return leave_scratch_folder();
}

/* Gives how many there were. */
static int remove_files(void)
{
    int count = 0;
    cn_listing *listing = cn_listing_open(".");
    for (const char *name; (name = cn_listing_next(listing));)
        count += cn_file_remove(name);
    cn_listing_close(listing);
    return count;
}

static off_t size_of(const char *path)
{
    return cn_file_exists(path) ? (off_t)cn_file_at(path).size : -1;
}

static void planes_keep_their_depths_and_strides_are_followed(void **state)
{
    (void)state;
    float values[2][3][4], got[3][3][2];
    for (int i = 0; i < 24; i++)
        values[i / 12][i / 4 % 3][i % 4] = (float)i;
    const ptrdiff_t mirrored[] = {sizeof values[0], sizeof values[0][0], -8, 4};
    cornu_array *planes = NULL, *batch = NULL;
    cornu_writer *writer = NULL;
    assert_done(cornu_array_wrap(context, &values[0][0][2], CORNU_FLOAT32, (size_t[]){2, 3, 2, 1},
                                 mirrored, &planes));
    cornu_array_set(context, planes, "z_um", 100);
    cornu_array_set(context, planes, "z_step_um", 2.5);
    cornu_array_set(context, planes, "interval_s", 0.5);
    assert_done(cornu_writer_open(context, "a.TIF", NULL, &writer));
    assert_done(cornu_writer_add(context, writer, planes));
    assert_done(cornu_writer_add(context, writer, planes));
    assert_int_equal(size_of("a.TIF"), -1);
    assert_done(cornu_writer_commit(context, writer));

    cornu_reader *reader = NULL;
    size_t count = 0;
    assert_done(cornu_reader_open(context, "a.TIF", NULL, &reader));
    assert_int_equal(cornu_reader_fill(context, reader, 0, planes, &count), CORNU_ERROR_USAGE);
    assert_done(
        cornu_array_wrap(context, got, CORNU_FLOAT32, (size_t[]){3, 3, 2, 1}, NULL, &batch));
    assert_done(cornu_reader_fill(context, reader, 3, batch, &count));
    assert_int_equal(count, 1);
    assert_memory_equal(got, ((float[]){14, 12, 18, 16, 22, 20}), sizeof got[0]);
    assert_true(cornu_array_get(batch, "z_um") == 102.5 && cornu_array_get(batch, "time_s") == 0.5);
    cornu_reader_release(reader);
    cornu_writer_release(writer);
    cornu_array_release(planes);
    cornu_array_release(batch);
    assert_int_equal(remove_files(), 1);
}

/* Windows has no limit on the size of files, and lets few users make links. */
#ifndef _WIN32
static void a_full_disk_leaves_the_old_file(void **state)
{
    (void)state;
    static const char *const names[] = {"a.npy", "a.tif", "a.png", "a%d.png"};
    float *noise = random_floats(10000, 1);
    cornu_array *frame = NULL;
    struct rlimit usual;
    assert_done(
        cornu_array_wrap(context, noise, CORNU_FLOAT32, (size_t[]){1, 100, 100, 1}, NULL, &frame));
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < CN_COUNT(names); i++) {
        cornu_writer *writer = NULL;
        assert_ok(cn_output_save(names[i], "old", 3, &test_error));
        assert_done(cornu_writer_open(context, names[i], NULL, &writer));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, usual.rlim_max});
        const cornu_status status = cornu_writer_add(context, writer, frame);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(status, CORNU_ERROR_FILE);
        assert_non_null(strstr(cornu_context_error(context), "File too large"));
        assert_int_not_equal(cornu_writer_commit(context, writer), CORNU_OK);
        cornu_writer_release(writer);
        assert_int_equal(size_of(names[i]), 3);
        assert_int_equal(remove_files(), 1);
    }
    cornu_array_release(frame);
    free(noise);
}

static void a_link_and_the_permissions_stay(void **state)
{
    (void)state;
    struct stat link = {0}, target = {0};
    assert_ok(cn_output_save("target", "old", 3, &test_error));
    assert_true(chmod("target", 0640) == 0 && symlink("target", "link") == 0);
    assert_ok(cn_output_save("link", "newer", 5, &test_error));
    assert_true(lstat("link", &link) == 0 && stat("target", &target) == 0);
    assert_true(S_ISLNK(link.st_mode) && target.st_size == 5 && (target.st_mode & 0777) == 0640);
    assert_int_equal(remove_files(), 2);
}
#endif

static void mistakes_are_refused_at_once(void **state)
{
    (void)state;
    cornu_writer *writer = NULL;
    assert_int_equal(cornu_writer_open(context, "a.gif", NULL, &writer), CORNU_ERROR_USAGE);
    assert_int_equal(cornu_writer_open(context, "no/a.csv", NULL, &writer), CORNU_ERROR_FILE);
    assert_int_equal(
        cornu_writer_open(context, "a.png", (const char *[]){"range", "1:", NULL}, &writer),
        CORNU_ERROR_USAGE);
    assert_int_equal(
        cornu_writer_open(context, "a.png", (const char *[]){"rnage", "auto", NULL}, &writer),
        CORNU_ERROR_USAGE);
    assert_int_equal(remove_files(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planes_keep_their_depths_and_strides_are_followed),
#ifndef _WIN32
        cmocka_unit_test(a_full_disk_leaves_the_old_file),
        cmocka_unit_test(a_link_and_the_permissions_stay),
#endif
        cmocka_unit_test(mistakes_are_refused_at_once),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
