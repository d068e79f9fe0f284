/* Parameter values as users type them. */
#include "core/field.h"
#include "harness.h"

#include <string.h>

static const cornu_field length = {"pixel", CN_LENGTH, .minimum = "5nm", .maximum = "1m"};
static const cornu_field range = {"z", CN_LENGTH_RANGE};
static const cornu_field count = {"count", CN_INTEGER, .default_value = "auto", .minimum = "1"};
static const cornu_field size = {"size", CN_SIZE};
static const cornu_field choice = {"pad", CN_CHOICE, .choices = "auto|none",
                                   .default_value = "auto"};

static cn_value parsed(const cornu_field *field, const char *text)
{
    cn_value value;
    assert_ok(cn_value_parse(field, text, &value, &test_error));
    return value;
}

static void assert_refused(const cornu_field *field, const char *text, const char *cause)
{
    cn_value value;
    assert_int_equal(cn_value_parse(field, text, &value, &test_error), CORNU_ERROR_USAGE);
    if (!strstr(test_error.message, cause) || !strstr(test_error.message, field->name))
        fail_msg("'%s' gave: %s", text, test_error.message);
}

static void every_spelling_of_a_length_gives_the_same_number(void **state)
{
    (void)state;
    const char *const spellings[] = {"750nm",       "0.75um",     "0.75\u00b5m",
                                     "0.75\u03bcm", " .75 um ",   "0,75um",
                                     "0,750UM",     "0.75micron", "750 Nanometres"};
    for (size_t i = 0; i < CN_COUNT(spellings); i++)
        assert_true(parsed(&length, spellings[i]).number == 0.75);
}

static void ranges_have_one_to_three_parts_and_read_back(void **state)
{
    (void)state;
    assert_true(parsed(&range, "2mm").last == 2000);
    assert_true(parsed(&range, "0:1cm").step == 0);
    const cn_value value = parsed(&range, "-5mm:5mm:2.5um");
    char text[64];
    cn_value_format(&range, &value, text, sizeof text);
    assert_string_equal(text, "-5000um:5000um:2.5um");
    assert_true(parsed(&size, "640X480").height == 480);
    assert_true(parsed(&range, "15:30mm").number == 15000);
    assert_true(parsed(&range, "1:2mm:5um").number == 1000);
}

static void auto_is_unknown_unless_it_is_a_choice(void **state)
{
    (void)state;
    assert_false(parsed(&count, NULL).known);
    assert_true(parsed(&count, "3").known);
    assert_true(parsed(&choice, NULL).known);
    assert_int_equal(parsed(&choice, "None").choice, 1);
    assert_false(parsed(&count, "AUTO").known);
}

static void refusals_name_the_cause(void **state)
{
    (void)state;
    assert_refused(&length, "0.75", "lacks a unit");
    assert_refused(&length, "1,500nm", "thousands");
    assert_refused(&length, "1,5.0um", "not a length");
    assert_refused(&count, "1,000", "whole number");
    assert_refused(&length, "nanum", "not a length");
    assert_refused(&length, "", "not a length");
    assert_refused(&length, "3ms", "not a length");
    assert_refused(&length, "2m", "implausible");
    assert_refused(&range, "80mm:180", "lacks a unit");
    assert_refused(&range, "2mm:1mm", "reversed");
    assert_refused(&range, "0:1mm:0", "above zero");
    assert_refused(&range, "0:1mm:1um:1um", "not a length");
    assert_refused(&count, "1.5", "whole number");
    assert_refused(&count, "0", "at least 1");
    assert_refused(&size, "640", "not a size");
    assert_refused(&choice, "no\nne", "'no?ne' is not one of auto|none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_length_gives_the_same_number),
        cmocka_unit_test(ranges_have_one_to_three_parts_and_read_back),
        cmocka_unit_test(auto_is_unknown_unless_it_is_a_choice),
        cmocka_unit_test(refusals_name_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
