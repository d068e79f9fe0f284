#include "harness.h"

#include "io/csv.h"
#include "io/decimal.h"
#include "os/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Release with free. */
static char *as_csv(const cornu_table *table)
{
    cn_memory_stream text;
    assert_true(cn_memory_stream_open(&text));
    cn_csv_write_header(text.file, table);
    cn_csv_write_rows(text.file, table);
    assert_true(cn_memory_stream_close(&text));
    return text.bytes;
}

static void assert_reads_as(const char *text, size_t size, const char *plain)
{
    cornu_table *table = NULL;
    assert_ok(cn_csv_parse(text, size, &table, &test_error));
    char *written = as_csv(table);
    assert_string_equal(written, plain);
    free(written);
    cornu_table_release(table);
}

static void every_way_of_saving_gives_the_same_table(void **state)
{
    (void)state;
    static const char plain[] = "frame,x_um\n0,1.5\n1,-2.0\n";
    static const char *const variants[] = {
        "Frame;X_UM\r\n0;1,5\r\n1;-2\r\n",
        "\xef\xbb\xbf\"frame\",\"x_um\"\r\"0\",\"1,5\"\r\"1\",\"-2\"",
        "frame\tx (\u00b5m)\t\n0\t1.5\t\n\t\t\n1\t\u22122\t\n\x1a",
        "frame , x [\xb5m]\n\n 0 , +1.5 \n# a note, with a comma\n1,-0.2e1\n",
        "Run 7, camera 2\nDate;2024\n\nframe;x_um\n0;1,5\n1;-2\n",
        "Particles,\nframe,x_um\n0,1.5\nframe,x_um\n1,-2\n",
        ",Particles,\n,,\n,frame,x_um\n,0,1.5\n,1,-2\n",
        "sep=;\nframe;x_um\n0;1.5\n1;-2\n",
        "# made by savetxt\n# frame x_um\n0   1.5\n1  -2\n",
    };
    for (size_t i = 0; i < CN_COUNT(variants); i++)
        assert_reads_as(variants[i], strlen(variants[i]), plain);
    for (size_t big_endian = 0; big_endian < 2; big_endian++) {
        char wide[2 * sizeof plain] = {0};
        wide[big_endian] = '\xff', wide[1 - big_endian] = '\xfe';
        for (size_t i = 0; plain[i]; i++)
            wide[2 + 2 * i + big_endian] = plain[i];
        assert_reads_as(wide, sizeof wide, plain);
    }
}

static void text_and_gaps_survive(void **state)
{
    (void)state;
    static const char *const tables[] = {
        "id,note,x\n1,\"a, \"\"b\"\"\nc\",\n2,'=SUM(A1),inf\n3,-5,0.25\n4,''@x,1e-07\n",
        "name,id\n\"#1\",9223372036854775807\n\" a\",-3\n",
        "name,kind\nfirst,drop\n",
        "frame,x_um\n",
        "x\n1\n",
    };
    for (size_t i = 0; i < CN_COUNT(tables); i++)
        assert_reads_as(tables[i], strlen(tables[i]), tables[i]);
    static const char formulas[] = "a,b\n1,=1+1\n2,-x\n3,@y\n4,+z\n";
    assert_reads_as(formulas, strlen(formulas), "a,b\n1,'=1+1\n2,'-x\n3,'@y\n4,'+z\n");
}

static void what_cannot_be_read_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\n", "empty"},
        {"1,2\n3,4\n", "header row"},
        {"1,2,a\n3,4,b\n5,6,c\n", "header row"},
        {"a,b\n1,2\n3\n", "line 3 has 1 cell"},
        {"a,b\r\n1,2,5\r\n", "line 2 has 3 cells"},
        {"a,b,c\n1,2,3\n1,\"2,3\n", "line 3 opens a quote"},
        {"a,b\n1,\"1,234\"\n2,56\n", "thousands or a fraction"},
        {"x,X\n1,2\n", "two columns are named 'x'"},
        {"a;b\n1.234;2\n3;4,5\n", "line 2 has 1.234 and line 3 has 4,5"},
    };
    for (size_t i = 0; i < CN_COUNT(cases); i++) {
        cornu_table *table = NULL;
        cn_error error = {"no error"};
        cn_csv_parse(cases[i][0], strlen(cases[i][0]), &table, &error);
        if (table || !strstr(error.message, cases[i][1]))
            fail_msg("case %zu: %s", i, error.message);
    }
}

static char *printed(double value, char text[CN_DECIMAL_SIZE + 1])
{
    text[cn_print_real(value, text)] = '\0';
    return text;
}

static void numbers_are_short(void **state)
{
    (void)state;
    char text[CN_DECIMAL_SIZE + 1];
    assert_string_equal(printed(0.1, text), "0.1");
    assert_string_equal(printed(0.1 + 0.2, text), "0.30000000000000004");
    assert_string_equal(printed(512.3F, text), "512.3");
    assert_string_equal(printed(1048576.125, text), "1048576.125");
    assert_string_equal(printed(-80000, text), "-80000.0");
    assert_string_equal(printed(1709251198.123456, text), "1709251198.123456");
    assert_string_equal(printed(2.5e-7F, text), "2.5e-07");
}

static void numbers_read_back_exactly(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < (small_cases_only() ? 2000 : 200000); i++) {
        char text[CN_DECIMAL_SIZE + 1], other[64];
        const double fraction = i % 50 ? random_uniform(&seed) - 0.5 + 1e-9 / (i + 1) : 0.5;
        const double value = ldexp(fraction, (int)(80 * random_uniform(&seed)) - 24);
        const double back = strtod(printed(value, text), NULL);
        assert_true((float)value == value ? (float)back == value : back == value);
        assert_true(strtof(printed((float)value, text), NULL) == (float)value);
        cn_decimal number;
        snprintf(other, sizeof other, "%.*g", 1 + i % 21, value);
        assert_true(cn_scan_decimal(other, strlen(other), '.', &number));
        assert_true(number.real == strtod(other, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_table),
        cmocka_unit_test(text_and_gaps_survive),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(numbers_are_short),
        cmocka_unit_test(numbers_read_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
