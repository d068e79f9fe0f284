#include "turns.h"

#include "os/file.h"
#include "os/threads.h"

static cn_mutex saving = CN_MUTEX;

/* Opening a link could make a file outside the editor's folder. */
static FILE *open_lock(const char *path)
{
    const cn_file_kind kind = cn_entry_at(path).kind;
    return kind == CN_NO_FILE || kind == CN_REGULAR_FILE ? cn_file_open(path, CN_APPEND_FILE)
                                                         : NULL;
}

void turn_take(turn *self, const char *real)
{
    cn_lock(&saving);
    snprintf(self->path, sizeof self->path, "%.*s.cornu-saving", (int)(cn_path_base(real) - real),
             real);
    /* Whoever held the lock has removed its file, and the next turn is on a new one. */
    while ((self->lock = open_lock(self->path)) && cn_file_lock(self->lock, true) &&
           !cn_is_same_file(cn_file_behind(self->lock), cn_file_at(self->path)))
        fclose(self->lock);
}

void turn_end(turn *self)
{
    if (self->lock) {
        cn_file_remove(self->path);
        fclose(self->lock);
    }
    cn_unlock(&saving);
}
