/* Units, as people spell them in flags and in the names of columns. */
#ifndef CN_CORE_UNITS_H
#define CN_CORE_UNITS_H

/* A fraction, as multiplying by 0.001 would make 532nm differ from 0.532um in the last bit. */
typedef struct cn_unit {
    const char *symbol;
    const char *spellings; /* the others, separated by '|' */
    double times, over;
} cn_unit;

/* The first is the one that values are held in, and the last has no symbol. */
extern const cn_unit cn_length_units[], cn_time_units[], cn_byte_units[];

/* In any letter case. NULL if it is none of them. */
const cn_unit *cn_unit_find(const cn_unit *units, const char *text);

#endif
