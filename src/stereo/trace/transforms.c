#include "stereo/trace/transforms.h"

void cn_keep_call(cn_waiting_call call, uint8_t *kept)
{
    for (int i = 0; i <= CN_MOST_SELECTORS; i++)
        if (call.calls[i])
            kept[call.calls[i] - 1] = true;
}

static int place_of(const cn_transforms *self, uint64_t stack)
{
    int place = 0;
    while (place < self->stack_count && self->stacks[place].key != stack)
        place++;
    return place;
}

uint32_t cn_transforms_top(const cn_transforms *self, uint64_t stack)
{
    const int place = place_of(self, stack);
    return place < self->stack_count ? self->stacks[place].top : 0;
}

static bool is_kept(const cn_transform *transform, const uint8_t *kept)
{
    return kept[transform->call.calls[0] - 1];
}

/* A push that is kept needs its pop, or what lies between them would last. */
void cn_transforms_keep(const cn_transforms *self, uint32_t transform, uint8_t *kept)
{
    while (transform && !is_kept(&self->all.items[transform - 1], kept)) {
        const cn_transform *own = &self->all.items[transform - 1];
        cn_keep_call(own->call, kept);
        if (own->pop)
            cn_keep_call(self->all.items[own->pop - 1].call, kept);
        transform = own->before;
    }
}

void cn_transforms_keep_tops(cn_transforms *self, uint8_t *kept)
{
    for (; self->stack_count > 0; self->stack_count--)
        cn_transforms_keep(self, self->stacks[self->stack_count - 1].top, kept);
}

cornu_status cn_transforms_add(cn_transforms *self, uint64_t stack, cn_gl_action action,
                               cn_waiting_call call, uint8_t *kept, cn_error *error)
{
    if (place_of(self, stack) == CN_MOST_STACKS)
        cn_transforms_keep_tops(self, kept);
    const int place = place_of(self, stack);
    const uint32_t top = cn_transforms_top(self, stack);
    const uint32_t push = top ? self->all.items[top - 1].push : 0;
    const uint32_t added = (uint32_t)self->all.count + 1;
    const bool loads = action == CN_GL_LOAD_IDENTITY || action == CN_GL_LOAD_MATRIX;
    CN_TRY(cn_list_add(
        &self->all, error,
        (cn_transform){call, loads ? push : top, action == CN_GL_PUSH_MATRIX ? added : push}));
    self->stack_count += place == self->stack_count;
    self->stacks[place].key = stack;
    self->stacks[place].top = added;
    if (action != CN_GL_POP_MATRIX)
        return CORNU_OK;
    cn_transform *opening = push ? &self->all.items[push - 1] : NULL;
    if (!opening || is_kept(opening, kept))
        cn_keep_call(call, kept);
    if (opening)
        opening->pop = added;
    self->stacks[place].top = opening ? opening->before : 0;
    return CORNU_OK;
}
