/* What src/os promises on every system. */
#include "harness.h"
#include "scratch.h"

#include "core/text.h"
#include "io/output.h"
#include "io/process.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/language.h"
#include "os/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NAME "größe-粒子"

static char own_path[PATH_MAX];

static void write_file(const char *path, const char *text)
{
    FILE *file = cn_file_open(path, CN_WRITE_NEW);
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
}

static int count_entries(const char *folder)
{
    int count = 0;
    cn_listing *listing = cn_listing_open(folder);
    assert_non_null(listing);
    while (cn_listing_next(listing))
        count++;
    cn_listing_close(listing);
    return count;
}

static void names_may_be_long_and_in_any_script(void **state)
{
    (void)state;
    char path[PATH_MAX] = "long", real[PATH_MAX];
    for (int depth = 0; depth < 40; depth++) {
        assert_true(cn_folder_create(path, false));
        cn_format(path + strlen(path), 32, "/%s", NAME);
    }
    write_file(path, "a\n\x1a");
    assert_int_equal(cn_file_at(path).size, 3);
    assert_null(cn_file_open(path, CN_WRITE_NEW));
    assert_int_equal(errno, EEXIST);
    assert_ok(cn_output_save(path, "newer", 5, &test_error));
    assert_int_equal(cn_file_at(path).size, 5);
    assert_true(cn_real_path("long/./" NAME, real) && cn_path_is_absolute(real));
    assert_string_equal(strstr(real, "/long/"), "/long/" NAME);
    assert_true(cn_is_same_file(cn_file_at("long/" NAME), cn_file_at(real)));
    assert_false(cn_is_same_file(cn_file_at("long"), cn_file_at(".")));
    assert_true(cn_path_cut_name(path));
    cn_listing *listing = cn_listing_open(path);
    assert_string_equal(cn_listing_next(listing), NAME);
    assert_null(cn_listing_next(listing));
    cn_listing_close(listing);
    while (cn_path_cut_name(real))
        assert_int_equal(cn_file_at(real).kind, CN_FOLDER);
    assert_true(cn_path_is_absolute(real) && !*cn_path_base(real));
}

static void reading_at_a_place_leaves_the_position_and_passes_4_gb(void **state)
{
    (void)state;
    const uint64_t far = UINT64_C(5) << 30;
    char got[4] = "";
    write_file("places", "abcdef");
    FILE *file = cn_file_open("places", CN_UPDATE_FILE);
    assert_int_equal(cn_file_read_at(file, got, 3, 4), 2);
    assert_string_equal(got, "ef");
    assert_int_equal(cn_file_read_at(file, got, 3, far), 0);
    assert_int_equal(getc(file), 'a');
    assert_true(cn_file_truncate(file, far));
    assert_int_equal(cn_file_behind(file).size, far);
    assert_int_equal(cn_file_read_at(file, got, 3, far - 1), 1);
    fclose(file);
}

static void a_lock_is_held_until_the_file_is_closed(void **state)
{
    (void)state;
    FILE *first = cn_file_open("lock", CN_APPEND_FILE),
         *second = cn_file_open("lock", CN_APPEND_FILE);
    assert_true(cn_file_lock(first, false));
    assert_false(cn_file_lock(second, false));
    assert_int_equal(errno, EWOULDBLOCK);
    fclose(first);
    assert_true(cn_file_lock(second, false));
    fclose(second);
}

static void an_unnamed_file_stays_only_if_it_is_named(void **state)
{
    (void)state;
    assert_true(cn_folder_create("unnamed", true));
    write_file("unnamed/taken", "");
    FILE *dropped = cn_file_create_unnamed("unnamed"), *kept = cn_file_create_unnamed("unnamed");
    if (!kept)
        skip();
    assert_false(cn_file_give_name(dropped, "unnamed/taken"));
    assert_int_equal(errno, EEXIST);
    assert_true(fputs("whole", kept) >= 0 && cn_file_give_name(kept, "unnamed/kept"));
    fclose(dropped);
    fclose(kept);
    assert_true(cn_file_rename("unnamed/kept", "unnamed/taken"));
    assert_int_equal(count_entries("unnamed"), 1);
    assert_int_equal(cn_file_at("unnamed/taken").size, 5);
}

static bool add_size(const char *path, void *sum)
{
    *(uint64_t *)sum += cn_file_at(path).size;
    return true;
}

static void patterns_match_names_and_paths(void **state)
{
    (void)state;
    assert_true(cn_fits_pattern("gl*[1-4]f?", "glUniform3fv") && cn_fits_pattern("[*]*a", "*aba"));
    assert_true(cn_fits_pattern("[!a]**", "b") && cn_fits_pattern("[[]]", "[]"));
    assert_false(cn_fits_pattern("a*b", "abc") || cn_fits_pattern("[!a]", "a") ||
                 cn_fits_pattern("a?", "a") || cn_fits_pattern("A", "a"));
    assert_true(cn_folder_create("run1", false) && cn_folder_create("run2", false));
    write_file("run1/" NAME ".png", "1");
    write_file("run2/b.png", "22");
    write_file("run2/.hidden.png", "4444");
    write_file("run2/b.pngx", "88888888");
    static const struct {
        const char *pattern;
        uint64_t bytes;
    } cases[] = {
        {"run?/*.png", 3}, {"run[2-9]/*", 10}, {"*/b.png", 2}, {"run1/*粒*", 1}, {"no/*", 0}};
    for (size_t i = 0; i < CN_COUNT(cases); i++) {
        uint64_t sum = 0;
        assert_true(cn_visit_matches(cases[i].pattern, add_size, &sum));
        assert_int_equal(sum, cases[i].bytes);
    }
}

static void text_is_recoded_up_to_its_first_fault(void **state)
{
    (void)state;
    static const struct {
        const char *encoding, *bytes;
        size_t size, left;
        const char *text;
    } cases[] = {{"UTF-8", "µ😀\xb5m", 8, 2, "µ😀"},
                 {"UTF-8", "a\xed\xa0\x80", 4, 3, "a"},
                 {"WINDOWS-1252", "\xb5m\x80\x81", 4, 1, "µm€"},
                 {"UTF-16LE", "\xb5\0\x3d\xd8\0\xde\0\xde", 8, 2, "µ😀"},
                 {"UTF-16BE", "\0m\xd8\x3d\0m", 6, 4, "m"}};
    for (size_t i = 0; i < CN_COUNT(cases); i++) {
        char text[32] = "";
        size_t left = cases[i].size;
        assert_int_equal(cn_recode(cases[i].encoding, cases[i].bytes, &left, text),
                         strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
        assert_int_equal(left, cases[i].left);
    }
}

/* As a child, this program echoes its arguments, two variables and its input. */
static int echo(char **words)
{
    for (; *words; words++)
        printf("<%s>", *words);
    printf("%s %d ", cn_environment("ADDED") ? cn_environment("ADDED") : "-",
           cn_environment("CORNU_TEST_DEVICES") != NULL);
    for (int letter; (letter = getchar()) != EOF;)
        putchar(letter);
    return 0;
}

static void a_child_gets_its_arguments_environment_and_streams(void **state)
{
    (void)state;
    if (is_under_qemu())
        skip();
    const char *const arguments[] = {own_path, "a \"b\\\" c\\", "", NAME, NULL};
    const char *const changes[] = {"ADDED=" NAME, "CORNU_TEST_DEVICES", NULL};
    cn_source input;
    cn_process child;
    char *text = NULL;
    write_file("input", "\r\n\x1a.");
    assert_ok(cn_source_open("input", &input, &test_error));
    assert_ok(cn_process_start_in(&child, arguments, changes, &input, &test_error));
    assert_ok(cn_source_load(&child.output, &text, &(size_t){0}, &test_error));
    assert_string_equal(text, "<a \"b\\\" c\\><><" NAME ">" NAME " 0 \r\n\x1a.");
    free(text);
    cn_process_stop(&child);

    FILE *output = cn_file_open("output", CN_WRITE_NEW);
    char end[4] = "";
    assert_ok(cn_process_start_fed(&child, arguments, output, &test_error));
    assert_ok(cn_process_feed(&child, "fed", 3, &test_error));
    assert_ok(cn_process_finish(&child, &test_error));
    cn_process_stop(&child);
    fclose(output);
    output = cn_file_open("output", CN_READ_FILE);
    cn_file_read_at(output, end, 3, cn_file_behind(output).size - 3);
    assert_string_equal(end, "fed");
    fclose(output);

    assert_int_not_equal(cn_process_start(&child, (const char *const[]){"no-such-program", NULL},
                                          &input, &test_error),
                         CORNU_OK);
    assert_non_null(strstr(test_error.message, "not installed"));
    cn_source_close(&input);
}

static int enter(void **state)
{
    (void)state;
    return !enter_scratch_folder();
}

static int leave(void **state)
{
    (void)state;
    return leave_scratch_folder();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return echo(cn_program_begin(argc, argv));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_may_be_long_and_in_any_script),
        cmocka_unit_test(reading_at_a_place_leaves_the_position_and_passes_4_gb),
        cmocka_unit_test(a_lock_is_held_until_the_file_is_closed),
        cmocka_unit_test(an_unnamed_file_stays_only_if_it_is_named),
        cmocka_unit_test(patterns_match_names_and_paths),
        cmocka_unit_test(text_is_recoded_up_to_its_first_fault),
        cmocka_unit_test(a_child_gets_its_arguments_environment_and_streams),
    };
    return !cn_real_path(argv[0], own_path) || cmocka_run_group_tests(tests, enter, leave);
}
