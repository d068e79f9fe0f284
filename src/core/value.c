/* Parameter values from text: numbers, units, ranges and choices. */
#include "core/field.h"
#include "core/text.h"
#include "core/units.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* How a numeric type is written. */
typedef struct notation {
    const char *separator; /* any of these; the first is written */
    int fewest_parts, most_parts;
    bool whole;
    const cn_unit *units;
    const char *expected;
} notation;

static const notation notations[] = {
    [CN_INTEGER] = {"", 1, 1, true, NULL, "a whole number"},
    [CN_REAL] = {"", 1, 1, false, NULL, "a number, such as 1.5"},
    [CN_LENGTH] = {"", 1, 1, false, cn_length_units, "a length, such as 632.8nm, 0.75um or 80mm"},
    [CN_TIME] = {"", 1, 1, false, cn_time_units, "a time, such as 250us, 5ms or 2s"},
    [CN_LENGTH_RANGE] = {":", 1, 3, false, cn_length_units,
                         "a length or a range, such as 50um, 80mm:180mm or 0:1mm:2um"},
    [CN_SIZE] = {"xX", 2, 2, true, NULL, "a size in pixels, such as 1024x768"},
    [CN_BYTES] = {"", 1, 1, false, cn_byte_units, "an amount of memory, such as 500MB or 4GB"},
};

typedef enum outcome { PARSED, MALFORMED, UNIT_MISSING, AMBIGUOUS } outcome;

/* Turns a decimal comma into a point. False for one that may stand for thousands, as in 1,500. */
static bool settle_comma(char *text)
{
    static const char digits[] = "0123456789";
    const char *whole = text + strspn(text, " +-");
    char *comma = strchr(text, ',');
    if (!comma)
        return true;
    *comma = '.';
    return strspn(comma + 1, digits) != 3 || comma == whole || comma > whole + 3 || *whole == '0';
}

/* The unit is NULL after a bare number. */
static outcome parse_quantity(const notation *form, const char *text, size_t length, double *number,
                              const cn_unit **unit)
{
    char copy[64];
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length >= sizeof copy)
        return MALFORMED;
    memcpy(copy, text, length);
    copy[length] = '\0';
    if (form->whole && strchr(copy, ','))
        return MALFORMED;
    const bool is_plain = settle_comma(copy);
    const char *symbol = NULL;
    *number = cn_parse_number(copy, &symbol);
    if (symbol == copy || !isfinite(*number) || strpbrk(copy, "xX"))
        return MALFORMED;
    if (form->whole && (*number != floor(*number) || fabs(*number) > 0x1p53))
        return MALFORMED;
    symbol += strspn(symbol, " ");
    *unit = cn_unit_find(form->units, symbol);
    return *symbol && !*unit ? MALFORMED : is_plain ? PARSED : AMBIGUOUS;
}

static outcome parse_parts(const notation *form, const char *text, cn_value *value)
{
    const cn_unit *units[CN_COUNT(value->numbers)] = {0};
    for (bool has_more = true; has_more; value->parts++) {
        if (value->parts == form->most_parts)
            return MALFORMED;
        const size_t length = strcspn(text, form->separator);
        const outcome result =
            parse_quantity(form, text, length, &value->numbers[value->parts], &units[value->parts]);
        if (result != PARSED)
            return result;
        has_more = text[length] != '\0';
        text += length + 1;
    }
    /* In 15:30mm, the unit serves both. */
    const cn_unit *unit = NULL;
    for (int part = value->parts - 1; form->units && part >= 0; part--) {
        double *number = &value->numbers[part];
        unit = units[part] ? units[part] : unit;
        if (!unit && *number != 0)
            return UNIT_MISSING;
        *number = unit ? *number * unit->times / unit->over : 0;
        if (!isfinite(*number))
            return MALFORMED;
    }
    return value->parts >= form->fewest_parts ? PARSED : MALFORMED;
}

static double limit_of(const notation *form, const char *text, double otherwise)
{
    cn_value limit = {.number = otherwise};
    if (text)
        parse_parts(form, text, &limit);
    return limit.number;
}

static cornu_status check_limits(const cornu_field *field, const cn_value *value, cn_error *error)
{
    const notation *form = &notations[field->type];
    const bool low = fmin(value->number, value->last) < limit_of(form, field->minimum, -INFINITY);
    const bool high = fmax(value->number, value->last) > limit_of(form, field->maximum, INFINITY);
    if (!low && !high)
        return CORNU_OK;
    if (field->minimum && field->maximum)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: %s is %s; it must be from %s to %s",
                       field->name, value->text,
                       form->units ? "implausible (check the unit)" : "out of range",
                       field->minimum, field->maximum);
    return cn_fail(error, CORNU_ERROR_USAGE, "%s: %s is out of range; it must be at %s %s",
                   field->name, value->text, low ? "least" : "most",
                   low ? field->minimum : field->maximum);
}

static cornu_status parse_numbers(const cornu_field *field, cn_value *value, cn_error *error)
{
    const notation *form = &notations[field->type];
    const outcome result = parse_parts(form, value->text, value);
    if (result == UNIT_MISSING)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: '%s' lacks a unit; give %s", field->name,
                       value->text, form->expected);
    if (result == AMBIGUOUS)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "%s: the comma in '%s' may stand for thousands or a fraction; write it "
                       "with a decimal point, or without a mark",
                       field->name, value->text);
    if (result == MALFORMED)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: '%s' is not %s", field->name, value->text,
                       form->expected);
    if (value->parts == 1)
        value->last = value->number;
    if (field->type == CN_LENGTH_RANGE && value->last < value->number)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "%s: the range %s is reversed; give the smaller end first", field->name,
                       value->text);
    if (value->parts == 3 && value->step <= 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: the step in %s must be above zero",
                       field->name, value->text);
    return check_limits(field, value, error);
}

int cn_choice_find(const char *choices, const char *text)
{
    for (int index = 0; *choices; index++) {
        const size_t length = strcspn(choices, "|");
        if (length == strlen(text) && strncasecmp(choices, text, length) == 0)
            return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static cornu_status parse_word(const cornu_field *field, cn_value *value, cn_error *error)
{
    const bool is_flag = field->type == CN_FLAG;
    value->choice =
        cn_choice_find(is_flag ? "false|true|0|1|no|yes|off|on" : field->choices, value->text);
    if (value->choice < 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: '%s' is not one of %s", field->name,
                       value->text, is_flag ? "true|false" : field->choices);
    value->number = is_flag ? value->choice % 2 : value->choice;
    return CORNU_OK;
}

static bool means_automatic(const cornu_field *field, const char *text)
{
    if (field->choices && cn_choice_find(field->choices, text) >= 0)
        return false;
    return field->default_value && strcmp(field->default_value, "auto") == 0 &&
           strcasecmp(text, "auto") == 0;
}

cornu_status cn_value_parse(const cornu_field *field, const char *text, cn_value *value,
                            cn_error *error)
{
    *value = (cn_value){.text = text ? text : field->default_value};
    if (!value->text || means_automatic(field, value->text))
        return CORNU_OK;
    value->known = true;
    if (field->type == CN_TEXT)
        return CORNU_OK;
    if (field->type == CN_FLAG || field->type == CN_CHOICE)
        return parse_word(field, value, error);
    return parse_numbers(field, value, error);
}

void cn_value_format(const cornu_field *field, const cn_value *value, char *text, size_t size)
{
    const notation *form = &notations[field->type];
    text[0] = '\0';
    for (int part = 0; part < value->parts; part++) {
        const size_t used = strlen(text);
        cn_format(text + used, size - used, form->whole ? "%.1s%.0f%s" : "%.1s%.9g%s",
                  part ? form->separator : "", value->numbers[part],
                  form->units ? form->units[0].symbol : "");
    }
}

/* Steps over a frame's number, if the text starts with one. */
static bool read_frame_number(const char **text, size_t *number)
{
    const size_t length = strspn(*text, "0123456789");
    if (length == 0 || length > 15)
        return false;
    *number = strtoull(*text, NULL, 10);
    *text += length;
    return true;
}

cornu_status cn_parse_frames(const char *given, size_t *first, size_t *end, cn_error *error)
{
    *first = 0;
    *end = SIZE_MAX;
    if (!given)
        return CORNU_OK;
    const char *text = given;
    if (read_frame_number(&text, first) && *text == '\0') {
        *end = *first + 1;
    } else if (*text == ':') {
        text++;
        read_frame_number(&text, end);
    }
    if (*text != '\0')
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "frames: '%s' is not a range of frames, such as 0:100, 500: or 7", given);
    if (*end <= *first)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "frames: %s holds no frame; A:B runs from A up to, not including, B", given);
    return CORNU_OK;
}

cornu_status cn_parse_selection(const char *given, size_t *first, size_t *end, size_t *stride,
                                cn_error *error)
{
    *stride = 1;
    const char *last = given ? strrchr(given, ':') : NULL;
    if (!last || last == strchr(given, ':'))
        return cn_parse_frames(given, first, end, error);
    const char *text = last + 1;
    if (!read_frame_number(&text, stride) || *text != '\0' || *stride == 0)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "frames: the step in '%s' is not a whole number from 1", given);
    char range[64];
    return cn_parse_frames(cn_format(range, sizeof range, "%.*s", (int)(last - given), given),
                           first, end, error);
}
