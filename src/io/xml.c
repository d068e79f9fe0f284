#include "io/xml.h"

#include "io/unicode.h"

#include <expat.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Elements are chained in the order of their start tags, so that no walk needs recursion. */
struct cn_xml {
    cn_xml *next, *parent;
    size_t depth;
    char *text;
    size_t text_length;
    char words[]; /* its name, then names and values of attributes in turn, then an empty word */
};

typedef struct tree_builder {
    XML_Parser parser;
    cn_xml **end, *open;
    bool is_out_of_memory;
} tree_builder;

static void run_out_of_memory(tree_builder *self)
{
    self->is_out_of_memory = true;
    XML_StopParser(self->parser, XML_FALSE);
}

static void start_element(void *builder, const char *name, const char **attributes)
{
    tree_builder *self = builder;
    size_t size = strlen(name) + 2;
    for (size_t i = 0; attributes[i]; i++)
        size += strlen(attributes[i]) + 1;
    cn_xml *element = calloc(1, sizeof *element + size);
    if (!element) {
        run_out_of_memory(self);
        return;
    }
    const char *colon = strchr(name, ':');
    char *word = stpcpy(element->words, colon ? colon + 1 : name) + 1;
    for (size_t i = 0; attributes[i]; i++)
        word = stpcpy(word, attributes[i]) + 1;
    element->parent = self->open;
    element->depth = self->open ? self->open->depth + 1 : 0;
    *self->end = self->open = element;
    self->end = &element->next;
}

static void end_element(void *builder, const char *name)
{
    (void)name;
    tree_builder *self = builder;
    self->open = self->open ? self->open->parent : NULL;
}

/* Only elements without children keep their text, and only a value's worth of it. */
static void add_text(void *builder, const char *text, int length)
{
    enum { MOST_TEXT = 4096 };
    tree_builder *self = builder;
    cn_xml *element = self->open;
    if (!element || element->next || element->text_length > MOST_TEXT)
        return;
    char *longer = realloc(element->text, element->text_length + (size_t)length + 1);
    if (!longer) {
        run_out_of_memory(self);
        return;
    }
    *(char *)mempcpy(longer + element->text_length, text, (size_t)length) = '\0';
    element->text = longer;
    element->text_length += (size_t)length;
}

static cornu_status parse_utf8(const char *text, size_t size, cn_xml **root, cn_error *error)
{
    if (size > INT_MAX)
        return cn_fail(error, CORNU_ERROR_DATA, "the XML is over 2 GB");
    tree_builder builder = {XML_ParserCreate("UTF-8"), root};
    if (!builder.parser)
        return cn_out_of_memory(error);
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, start_element, end_element);
    XML_SetCharacterDataHandler(builder.parser, add_text);
    cornu_status status = CORNU_OK;
    if (XML_Parse(builder.parser, text, (int)size, XML_TRUE) != XML_STATUS_OK)
        status = builder.is_out_of_memory
                     ? cn_out_of_memory(error)
                     : cn_fail(error, CORNU_ERROR_DATA, "the XML is damaged in line %lu: %s",
                               (unsigned long)XML_GetCurrentLineNumber(builder.parser),
                               XML_ErrorString(XML_GetErrorCode(builder.parser)));
    XML_ParserFree(builder.parser);
    return status;
}

cornu_status cn_xml_parse(const char *text, size_t size, cn_xml **root, cn_error *error)
{
    char *converted = NULL;
    *root = NULL;
    CN_TRY(cn_as_utf8(&text, &size, &converted, error));
    const cornu_status status = parse_utf8(text, size, root, error);
    free(converted);
    return status;
}

void cn_xml_release(cn_xml *root)
{
    for (cn_xml *next = NULL; root; root = next) {
        next = root->next;
        free(root->text);
        free(root);
    }
}

bool cn_xml_is(const cn_xml *element, const char *name)
{
    return element && strcmp(element->words, name) == 0;
}

const cn_xml *cn_xml_find_next(const cn_xml *parent, const cn_xml *element, const char *name)
{
    if (!parent || !element)
        return NULL;
    for (element = element->next; element && element->depth > parent->depth;
         element = element->next)
        if (cn_xml_is(element, name))
            return element;
    return NULL;
}

const cn_xml *cn_xml_find(const cn_xml *parent, const char *name)
{
    return cn_xml_find_next(parent, parent, name);
}

static const char *word_after(const char *word)
{
    return word + strlen(word) + 1;
}

cn_text_span cn_xml_attribute(const cn_xml *element, const char *name)
{
    for (const char *key = element ? word_after(element->words) : ""; *key;) {
        const char *value = word_after(key);
        if (strcmp(key, name) == 0)
            return (cn_text_span){value, strlen(value)};
        key = word_after(value);
    }
    return (cn_text_span){0};
}

cn_text_span cn_xml_text(const cn_xml *parent, const char *name)
{
    static const char blanks[] = " \t\r\n";
    const cn_xml *element = cn_xml_find(parent, name);
    if (!element || !element->text)
        return (cn_text_span){0};
    const char *text = element->text + strspn(element->text, blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        length--;
    return (cn_text_span){text, length};
}
