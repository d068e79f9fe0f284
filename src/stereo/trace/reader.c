/* The grammar is that of docs/FORMAT.markdown in apitrace, versions 3 to 6. The first failure is
 * remembered, and everything then reads as zeros, which end every list. */
#include "stereo/trace/reader.h"

#include "stereo/matrix.h"
#include "stereo/trace/snappy.h"

#include <string.h>

enum { OLDEST_VERSION = 3, WITH_THREADS = 4, WITH_PROPERTIES = 6, NEWEST_VERSION = 6 };
enum { DEEPEST_VALUE = 16, MAGIC_SIZE = 2, FAKE_FLAG = 1, MOST_FUNCTIONS = 1 << 24 };
/* These are not values, but they have signatures too. */
enum { FUNCTION = CN_WIDE_STRING_TAG + 1, STACK_FRAME };

struct cn_trace_reader {
    cn_source *source;
    uint64_t next_chunk, version;
    uint32_t calls, free_signature;
    cn_bytes packed, window;
    size_t start, used; /* where the event is in the window, and how much of it was read */
    cn_map signatures;
    CN_LIST(cn_gl_function) functions;
    CN_LIST(cn_trace_value) elements;
    cn_trace_event event;
    cornu_status status;
    cn_error *error;
};

static void fail(cn_trace_reader *self, const char *what)
{
    if (self->status == CORNU_OK)
        self->status =
            cn_damaged(self->error, "the trace is damaged: %s near call %u", what, self->calls);
}

static void keep_status(cn_trace_reader *self, cornu_status status)
{
    self->status = self->status == CORNU_OK ? status : self->status;
}

static cornu_status read_chunk(cn_trace_reader *self)
{
    uint8_t head[4];
    const uint64_t left = self->source->size - self->next_chunk;
    if (left >= sizeof head)
        CN_TRY(cn_source_read(self->source, self->next_chunk, head, sizeof head, self->error));
    if (left < sizeof head || cn_load32(head) > left - sizeof head)
        return cn_damaged(self->error, "the trace is truncated");
    const size_t size = cn_load32(head);
    if (!cn_list_reserve(&self->packed, size + 1))
        return cn_out_of_memory(self->error);
    CN_TRY(cn_source_read(self->source, self->next_chunk + sizeof head, self->packed.items, size,
                          self->error));
    self->next_chunk += sizeof head + size;
    if (self->start > 0) {
        self->window.count -= self->start;
        memmove(self->window.items, self->window.items + self->start, self->window.count);
        self->start = 0;
    }
    return cn_snappy_unpack(self->packed.items, size, &self->window, self->error);
}

static size_t unread(const cn_trace_reader *self)
{
    return self->window.count - self->start - self->used;
}

/* The next bytes, valid until more are read. NULL after a failure. */
static inline const uint8_t *peek(cn_trace_reader *self, uint64_t size)
{
    while (self->status == CORNU_OK && unread(self) < size)
        self->status = read_chunk(self);
    return self->status == CORNU_OK ? self->window.items + self->start + self->used : NULL;
}

static inline uint8_t read_byte(cn_trace_reader *self)
{
    const uint8_t *byte = peek(self, 1);
    self->used += byte != NULL;
    return byte ? *byte : 0;
}

static uint64_t read_number(cn_trace_reader *self)
{
    uint64_t number = 0;
    for (int i = 0; i < CN_LONGEST_NUMBER; i++) {
        const uint8_t byte = read_byte(self);
        number |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80)
            return number;
    }
    fail(self, "a number has no end");
    return 0;
}

static cn_trace_value read_bytes(cn_trace_reader *self, uint64_t size)
{
    if (!peek(self, size))
        return (cn_trace_value){0};
    self->used += size;
    return (cn_trace_value){CN_TRACE_BYTES, .offset = self->used - size, .count = size};
}

static cn_trace_value read_string(cn_trace_reader *self)
{
    return read_bytes(self, read_number(self));
}

/* Counts down a list whose length came from the file. */
static bool has_more(const cn_trace_reader *self, uint64_t *left)
{
    return self->status == CORNU_OK && (*left)-- > 0;
}

static uint64_t skip_names(cn_trace_reader *self)
{
    const uint64_t count = read_number(self);
    for (uint64_t left = count; has_more(self, &left);)
        read_string(self);
    return count;
}

static uint64_t define_function(cn_trace_reader *self)
{
    const cn_trace_value name = read_string(self);
    char text[80] = "";
    if (name.count > 0 && name.count < sizeof text)
        memcpy(text, self->window.items + self->start + name.offset, name.count);
    skip_names(self);
    keep_status(self, cn_list_add(&self->functions, self->error, cn_gl_function_named(text)));
    return self->functions.count - 1;
}

static void define_stack_frame(cn_trace_reader *self)
{
    enum { LAST_TEXT = 3, LAST_NUMBER = 5 };
    for (uint8_t detail; (detail = read_byte(self)) != 0;)
        if (detail <= LAST_TEXT)
            read_string(self);
        else if (detail <= LAST_NUMBER)
            read_number(self);
        else
            fail(self, "an unknown part of a backtrace");
}

static void define_constants(cn_trace_reader *self, bool have_signs)
{
    for (uint64_t left = read_number(self); has_more(self, &left);) {
        read_string(self);
        if (have_signs)
            read_byte(self);
        read_number(self);
    }
}

/* Gives a function's index, or the number of a structure's members. */
static uint64_t read_signature(cn_trace_reader *self, int kind)
{
    const uint64_t number = read_number(self), key = cn_random_bits((uint64_t)kind, number);
    const uint64_t known = cn_map_get(&self->signatures, key);
    if (known)
        return known - 1;
    uint64_t detail = 0;
    if (kind == FUNCTION) {
        if (number >= MOST_FUNCTIONS)
            fail(self, "a function has too large a number");
        else if (number >= self->free_signature)
            self->free_signature = (uint32_t)number + 1;
        detail = define_function(self);
    } else if (kind == CN_STRUCTURE_TAG) {
        read_string(self);
        detail = skip_names(self);
    } else if (kind == STACK_FRAME) {
        define_stack_frame(self);
    } else {
        define_constants(self, kind == CN_ENUMERATION_TAG);
    }
    self->event.defines = true;
    keep_status(self, cn_map_set(&self->signatures, key, detail + 1, self->error));
    return detail;
}

static cn_trace_value read_value(cn_trace_reader *self, int depth);

static cn_trace_value read_array(cn_trace_reader *self, int depth)
{
    const uint64_t count = read_number(self);
    const size_t first = self->elements.count, start = self->used;
    const uint8_t *next = count ? peek(self, 1) : NULL;
    const uint8_t tag = next ? *next : CN_NULL_TAG;
    if (tag == CN_FLOAT_TAG || tag == CN_DOUBLE_TAG) {
        const size_t stride = 1 + (tag == CN_FLOAT_TAG ? sizeof(float) : sizeof(double));
        next = peek(self, cn_times(count, stride));
        for (size_t i = 0; next && i < count; i++)
            if (next[i * stride] != tag)
                fail(self, "an array of mixed types");
        read_bytes(self, cn_times(count, stride));
        return (cn_trace_value){tag == CN_FLOAT_TAG ? CN_TRACE_FLOATS : CN_TRACE_DOUBLES,
                                .offset = start + 1, .count = count};
    }
    for (uint64_t left = count; has_more(self, &left);) {
        const cn_trace_value element = read_value(self, depth + 1);
        if (depth == 0)
            keep_status(self, cn_list_add(&self->elements, self->error, element));
    }
    return (cn_trace_value){depth ? CN_TRACE_NOTHING : CN_TRACE_ARRAY, 0, first, count};
}

static cn_trace_value integer(uint64_t bits)
{
    return (cn_trace_value){CN_TRACE_INTEGER, (int64_t)bits, .real = (double)(int64_t)bits};
}

static cn_trace_value read_real(cn_trace_reader *self, bool is_double)
{
    const size_t size = is_double ? sizeof(double) : sizeof(float);
    const uint8_t *bytes = peek(self, size);
    if (!bytes)
        return (cn_trace_value){0};
    self->used += size;
    return (cn_trace_value){CN_TRACE_REAL, .real = cn_load_real(bytes, is_double)};
}

static cn_trace_value read_value(cn_trace_reader *self, int depth)
{
    if (depth > DEEPEST_VALUE)
        fail(self, "values nested too deeply");
    const uint8_t tag = read_byte(self);
    switch (tag) {
    case CN_NULL_TAG:
        break;
    case CN_FALSE_TAG:
    case CN_TRUE_TAG:
        return integer(tag == CN_TRUE_TAG);
    case CN_NEGATIVE_TAG:
        return integer(0 - read_number(self));
    case CN_POSITIVE_TAG:
    case CN_POINTER_TAG:
        return integer(read_number(self));
    case CN_FLOAT_TAG:
    case CN_DOUBLE_TAG:
        return read_real(self, tag == CN_DOUBLE_TAG);
    case CN_STRING_TAG:
    case CN_BLOB_TAG:
        return read_string(self);
    case CN_ENUMERATION_TAG:
        read_signature(self, tag);
        return read_value(self, depth + 1);
    case CN_BITMASK_TAG:
        read_signature(self, tag);
        return integer(read_number(self));
    case CN_ARRAY_TAG:
        return read_array(self, depth);
    case CN_STRUCTURE_TAG:
        for (uint64_t left = read_signature(self, tag); has_more(self, &left);)
            read_value(self, depth + 1);
        break;
    case CN_TWO_FORMS_TAG: /* for people, then for the replay */
        read_value(self, depth + 1);
        return read_value(self, depth + 1);
    case CN_WIDE_STRING_TAG:
        for (uint64_t left = read_number(self); has_more(self, &left);)
            read_number(self);
        break;
    default:
        fail(self, "an unknown type of value");
    }
    return (cn_trace_value){0};
}

static void read_details(cn_trace_reader *self)
{
    cn_trace_event *event = &self->event;
    for (uint8_t detail; (detail = read_byte(self)) != CN_END_PART;) {
        const uint64_t number = detail == CN_RESULT_PART ? 0 : read_number(self);
        const cn_trace_value value = detail <= CN_RESULT_PART ? read_value(self, 0) : event->result;
        if (detail == CN_ARGUMENT_PART && number < CN_TRACE_ARGUMENTS)
            event->arguments[number] = value;
        else if (detail == CN_RESULT_PART)
            event->result = value;
        else if (detail == CN_THREAD_PART)
            event->thread = number;
        else if (detail == CN_FLAGS_PART)
            event->is_fake = number & FAKE_FLAG;
        else if (detail > CN_FLAGS_PART)
            fail(self, "an unknown part of a call");
        for (uint64_t left = number; detail == CN_BACKTRACE_PART && has_more(self, &left);)
            read_signature(self, STACK_FRAME);
    }
}

static void read_header(cn_trace_reader *self)
{
    self->event.kind = CN_HEADER;
    self->version = read_number(self);
    if (self->status == CORNU_OK &&
        (self->version < OLDEST_VERSION || self->version > NEWEST_VERSION))
        self->status =
            cn_damaged(self->error, "the trace has format version %zu; %d to %d are known",
                       (size_t)self->version, OLDEST_VERSION, NEWEST_VERSION);
    if (self->version < WITH_PROPERTIES)
        return;
    read_number(self);
    while (read_string(self).count > 0)
        read_string(self);
}

static void read_event(cn_trace_reader *self)
{
    cn_trace_event *event = &self->event;
    const uint8_t kind = read_byte(self);
    if (kind == CN_ENTER && self->calls < UINT32_MAX) {
        event->thread = cn_trace_has_threads(self) ? read_number(self) : 0;
        event->function_index = (uint32_t)read_signature(self, FUNCTION);
        if (self->status == CORNU_OK)
            event->function = self->functions.items[event->function_index];
        event->call = self->calls++;
    } else if (kind == CN_LEAVE) {
        const uint64_t call = read_number(self);
        if (call >= self->calls)
            fail(self, "a call ends before it begins");
        event->kind = CN_LEAVE;
        event->call = (uint32_t)call;
    } else {
        fail(self, "an unknown event");
    }
    event->body = self->used;
    read_details(self);
}

cornu_status cn_trace_next(cn_trace_reader *self, cn_trace_event **event, cn_error *error)
{
    self->error = error;
    self->start += self->used;
    self->used = self->elements.count = 0;
    self->event = (cn_trace_event){0};
    while (self->status == CORNU_OK && unread(self) == 0 && self->next_chunk < self->source->size)
        self->status = read_chunk(self);
    if (self->version == 0)
        read_header(self);
    else if (unread(self) == 0)
        self->event.kind = CN_END_OF_TRACE;
    else
        read_event(self);
    CN_TRY(self->status);
    self->event.bytes = self->window.items + self->start;
    self->event.size = self->used;
    self->event.elements = self->elements.items;
    *event = &self->event;
    return CORNU_OK;
}

cornu_status cn_trace_open(cn_source *source, cn_trace_reader **reader, cn_error *error)
{
    *reader = NULL;
    if (source->is_pipe)
        return cn_damaged(error, "a trace is read several times, so it must be a file");
    if (source->size < MAGIC_SIZE)
        return cn_damaged(error, "the trace is empty or truncated");
    uint8_t magic[MAGIC_SIZE];
    CN_TRY(cn_source_read(source, 0, magic, sizeof magic, error));
    /* Brotli has no mark to know it by. */
    if (memcmp(magic, "at", sizeof magic) != 0)
        return cn_damaged(error,
                          "this is %s; `apitrace repack --snappy IN OUT` converts such a trace",
                          memcmp(magic, "\x1f\x8b", sizeof magic) == 0
                              ? "compressed with gzip"
                              : "compressed with Brotli, or not an apitrace recording");
    *reader = calloc(1, sizeof **reader);
    if (!*reader)
        return cn_out_of_memory(error);
    **reader = (cn_trace_reader){.source = source, .next_chunk = MAGIC_SIZE};
    return CORNU_OK;
}

void cn_trace_release(cn_trace_reader *reader)
{
    if (!reader)
        return;
    free(reader->packed.items);
    free(reader->window.items);
    free(reader->functions.items);
    free(reader->elements.items);
    cn_map_clear(&reader->signatures);
    free(reader);
}

bool cn_trace_has_threads(const cn_trace_reader *reader)
{
    return reader->version >= WITH_THREADS;
}

uint32_t cn_trace_free_signature(const cn_trace_reader *reader)
{
    return reader->free_signature;
}

cn_trace_value cn_trace_element(const cn_trace_event *event, cn_trace_value value, size_t index)
{
    if (value.type != CN_TRACE_ARRAY)
        return index == 0 ? value : (cn_trace_value){0};
    return index < value.count ? event->elements[value.offset + index] : (cn_trace_value){0};
}
