/* An XML document in memory. Elements go by their names without a prefix. Every function takes a
 * NULL element, for one that is absent, and passes that on. */
#ifndef CN_IO_XML_H
#define CN_IO_XML_H

#include "core/error.h"
#include "io/metadata.h"

typedef struct cn_xml cn_xml;

/* The text may be in any encoding of cn_as_utf8, whatever it declares. After CORNU_ERROR_DATA,
 * `root` holds what came before the fault. Release it also then. */
cornu_status cn_xml_parse(const char *text, size_t size, cn_xml **root, cn_error *error);
void cn_xml_release(cn_xml *root);

bool cn_xml_is(const cn_xml *element, const char *name);

/* The first element of that name at any depth inside `parent`, and the next one after `element`. */
const cn_xml *cn_xml_find(const cn_xml *parent, const char *name);
const cn_xml *cn_xml_find_next(const cn_xml *parent, const cn_xml *element, const char *name);

cn_text_span cn_xml_attribute(const cn_xml *element, const char *name);

/* The text of cn_xml_find(parent, name), without blanks at its ends. */
cn_text_span cn_xml_text(const cn_xml *parent, const char *name);

#endif
