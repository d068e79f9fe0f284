/* The readers behind cn_template_parse, and what they share. */
#ifndef CN_IO_TEMPLATE_FORMATS_H
#define CN_IO_TEMPLATE_FORMATS_H

#include "io/template.h"

/* Each is given a template of one layer that holds the format's defaults. */
cornu_status cn_template_parse_json(const char *text, cn_template *template, cn_error *error);
cornu_status cn_template_parse_keywords(const char *text, cn_template *template, cn_error *error);
cornu_status cn_template_parse_matcnn(const char *text, const char *entry, cn_template *template,
                                      cn_error *error);
bool cn_text_is_matcnn(const char *text);

/* Takes in what the comments of Candy's library say, up to `end`, once the weights are known. */
void cn_template_read_notes(const char *text, const char *end, cn_template *template);

/* Leaves out a term whose weights are all zero. */
cornu_status cn_template_add_term(cn_template *template, const cn_template_term *term,
                                  cn_error *error);

/* From x and y in turn. */
cornu_status cn_function_fill(cn_template_function *function, bool is_stepped,
                              const double *numbers, int count, cn_error *error);

/* As Candy and MatCNN list one: 0 if stepped and else 1, the count of points, and the points. */
enum { CN_LONGEST_FUNCTION_LIST = 2 + 2 * CN_MOST_POINTS };
cornu_status cn_function_from_list(cn_template_function *function, const double *numbers, int count,
                                   cn_error *error);

/* u, x or y; false for any other. */
bool cn_signal_of_letter(char letter, int layer, cn_template_signal *signal);

#endif
