#include "stereo/trace/copy.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "os/file.h"
#include "stereo/trace/snappy.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { CHUNK_SIZE = 1 << 20 }; /* the most that apitrace reads */

typedef struct writer {
    cn_trace *copy;
    cn_bytes plain, packed;
    cn_script script;
    uint32_t calls;
    cn_error *error;
} writer;

void cn_trace_clear(cn_trace *trace)
{
    cn_source_close(&trace->source);
    free(trace->runs.items);
    *trace = (cn_trace){0};
}

/* The last that starts at or before a call of the trace, or of the recording; else the first. */
static cn_call_run run_at(const cn_trace *trace, uint32_t number, bool is_origin)
{
    if (trace->runs.count == 0)
        return (cn_call_run){0, 0, UINT32_MAX};
    const cn_call_run *runs = trace->runs.items;
    /* While a copy is written, the latest is mostly the one. */
    size_t low = 0, high = trace->runs.count - 1;
    for (size_t middle = high; low < high; middle = (low + high + 1) / 2)
        if ((is_origin ? runs[middle].origin : runs[middle].call) <= number)
            low = middle;
        else
            high = middle - 1;
    return runs[low];
}

uint32_t cn_trace_origin(const cn_trace *trace, uint32_t call)
{
    const cn_call_run run = run_at(trace, call, false);
    return run.origin + (call - run.call);
}

bool cn_trace_holds(const cn_trace *trace, uint32_t origin)
{
    const cn_call_run run = run_at(trace, origin, true);
    return origin >= run.origin && origin - run.origin < run.count;
}

uint32_t cn_trace_call(const cn_trace *trace, uint32_t origin)
{
    const cn_call_run run = run_at(trace, origin, true);
    return run.call + (origin - run.origin);
}

static cornu_status cannot_write(cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "cannot write a copy of the trace in %s ($TMPDIR): %s",
                   cn_temporary_folder(), strerror(errno));
}

static cornu_status write_bytes(writer *self, const void *bytes, size_t size)
{
    cn_source *file = &self->copy->source;
    file->size += size;
    return fwrite(bytes, 1, size, file->file) == size ? CORNU_OK : cannot_write(self->error);
}

static cornu_status create_file(writer *self)
{
    self->copy->source.file = cn_file_temporary(cn_temporary_folder());
    return self->copy->source.file ? write_bytes(self, "at", 2) : cannot_write(self->error);
}

static cornu_status end_chunk(writer *self)
{
    if (self->plain.count == 0)
        return CORNU_OK;
    self->packed.count = 0;
    CN_TRY(
        cn_snappy_pack(self->plain.items, (uint32_t)self->plain.count, &self->packed, self->error));
    self->plain.count = 0;
    const size_t size = self->packed.count;
    const uint8_t head[4] = {(uint8_t)size, (uint8_t)(size >> 8), (uint8_t)(size >> 16), 0};
    CN_TRY(write_bytes(self, head, sizeof head));
    return write_bytes(self, self->packed.items, size);
}

static cornu_status put(writer *self, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0, part = 0; done < size; done += part) {
        part = CN_MIN(size - done, CHUNK_SIZE - self->plain.count);
        CN_TRY(cn_bytes_append(&self->plain, bytes + done, part, self->error));
        if (self->plain.count == CHUNK_SIZE)
            CN_TRY(end_chunk(self));
    }
    return CORNU_OK;
}

static cornu_status put_script(writer *self)
{
    if (self->script.has_failed)
        return cn_out_of_memory(self->error);
    self->calls = self->script.next_call;
    return put(self, self->script.bytes.items, self->script.bytes.count);
}

static cornu_status note_origin(writer *self, uint32_t origin)
{
    cn_trace *copy = self->copy;
    const uint32_t call = self->calls++;
    cn_call_run *last = copy->runs.count ? &copy->runs.items[copy->runs.count - 1] : NULL;
    if (!last || call != last->call + last->count || origin != last->origin + last->count)
        return cn_list_add(&copy->runs, self->error, (cn_call_run){call, origin, 1});
    last->count++;
    return CORNU_OK;
}

static cornu_status put_event(writer *self, const cn_trace_edit *edit, uint32_t origin,
                              cn_trace_event *event)
{
    if (event->kind == CN_HEADER)
        return put(self, event->bytes, event->size);
    self->script.bytes.count = 0;
    self->script.next_call = self->calls;
    if (edit->alter)
        edit->alter(edit->argument, origin, event, &self->script);
    if (event->kind == CN_ENTER) {
        CN_TRY(put_script(self));
        CN_TRY(note_origin(self, origin));
        return put(self, event->bytes, event->size);
    }
    uint8_t head[1 + CN_LONGEST_NUMBER] = {CN_LEAVE};
    CN_TRY(put(self, head, 1 + cn_store_number(head + 1, cn_trace_call(self->copy, origin))));
    CN_TRY(put(self, event->bytes + event->body, event->size - event->body));
    return put_script(self);
}

static cornu_status put_events(writer *self, const cn_trace *source, const cn_trace_edit *edit,
                               cn_trace_reader *reader)
{
    CN_TRY(create_file(self));
    for (bool is_last = false; !is_last;) {
        cn_trace_event *event = NULL;
        CN_TRY(cn_trace_next(reader, &event, self->error));
        if (event->kind == CN_END_OF_TRACE)
            break;
        self->script.has_threads = cn_trace_has_threads(reader);
        const uint32_t origin = cn_trace_origin(source, event->call);
        if (event->kind == CN_HEADER || !edit->kept || edit->kept[event->call])
            CN_TRY(put_event(self, edit, origin, event));
        is_last = event->kind == CN_LEAVE && origin == edit->last_origin;
    }
    CN_TRY(end_chunk(self));
    return fflush(self->copy->source.file) == 0 ? CORNU_OK : cannot_write(self->error);
}

cornu_status cn_trace_copy(const cn_trace *source, const cn_trace_edit *edit, cn_trace *copy,
                           cn_error *error)
{
    writer self = {.copy = copy, .script.free_signature = edit->free_signature, .error = error};
    cn_source file = source->source;
    cn_trace_reader *reader = NULL;
    cornu_status status = cn_trace_open(&file, &reader, error);
    if (status == CORNU_OK)
        status = put_events(&self, source, edit, reader);
    cn_trace_release(reader);
    free(self.plain.items);
    free(self.packed.items);
    free(self.script.bytes.items);
    return status;
}
