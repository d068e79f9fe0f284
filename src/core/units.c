#include "core/units.h"

#include "core/field.h"

#include <strings.h>

#define METRES(prefix) prefix "metre|" prefix "metres|" prefix "meter|" prefix "meters"
#define SECONDS(prefix) prefix "second|" prefix "seconds"

/* Keyboards give the micro sign or the Greek letter. */
const cn_unit cn_length_units[] = {{"um", "\u00b5m|\u03bcm|micron|microns|" METRES("micro"), 1, 1},
                                   {"nm", METRES("nano"), 1, 1e3},
                                   {"mm", METRES("milli"), 1e3, 1},
                                   {"cm", METRES("centi"), 1e4, 1},
                                   {"m", METRES(""), 1e6, 1},
                                   {0}};
const cn_unit cn_time_units[] = {{"s", "sec|secs|" SECONDS(""), 1, 1},
                                 {"ms", "msec|" SECONDS("milli"), 1, 1e3},
                                 {"us", "\u00b5s|\u03bcs|usec|" SECONDS("micro"), 1, 1e6},
                                 {"ns", "nsec|" SECONDS("nano"), 1, 1e9},
                                 {"min", "mins|minute|minutes", 60, 1},
                                 {"h", "hr|hour|hours", 3600, 1},
                                 {0}};
const cn_unit cn_byte_units[] = {{"B", "byte|bytes", 1, 1}, {"kB", "k", 1e3, 1},
                                 {"MB", "M", 1e6, 1},       {"GB", "G", 1e9, 1},
                                 {"TB", "T", 1e12, 1},      {"KiB", "Ki", 0x1p10, 1},
                                 {"MiB", "Mi", 0x1p20, 1},  {"GiB", "Gi", 0x1p30, 1},
                                 {"TiB", "Ti", 0x1p40, 1},  {0}};

const cn_unit *cn_unit_find(const cn_unit *units, const char *text)
{
    for (; units && units->symbol; units++)
        if (strcasecmp(units->symbol, text) == 0 || cn_choice_find(units->spellings, text) >= 0)
            return units;
    return NULL;
}
