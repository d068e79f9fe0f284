#include "stereo/search.h"

#include "stereo/pictures.h"

#include <math.h>
#include <string.h>

/* Each round replays once for each candidate, so this keeps the work linear. */
enum { MOST_ROUNDS = 3 };

typedef struct search {
    cn_scene *scene;
    cn_numbers tried; /* candidates with perspective values */
    bool turns_matrices;
    bool *members, *proposal;      /* by candidate */
    cn_snapshot picture, proposed; /* with those shifted */
} search;

static cn_candidate *tried_at(const search *self, size_t index)
{
    return &self->scene->candidates->items[self->tried.items[index]];
}

static cornu_status list_tried(search *self)
{
    const cn_scene *scene = self->scene;
    self->tried.count = 0;
    for (size_t i = 0; i < scene->open.count; i++) {
        const cn_candidate *candidate = &scene->candidates->items[scene->open.items[i]];
        const bool is_settled = candidate->is_certain || cn_effect_helps(candidate->alone);
        if (candidate->kind.is_perspective && !(self->turns_matrices && is_settled))
            CN_TRY(cn_list_add(&self->tried, scene->error, scene->open.items[i]));
    }
    return CORNU_OK;
}

static void plan_probe(void *argument, size_t index, cn_trial *trial)
{
    const search *self = argument;
    trial->sheared[self->tried.items[index]] = true;
    trial->turns_matrices = self->turns_matrices;
}

static cornu_status judge_probe(void *argument, size_t index, cn_snapshot *picture)
{
    const search *self = argument;
    cn_candidate *candidate = tried_at(self, index);
    const cn_effect effect = cn_effect_of(&self->scene->original, &self->scene->original, picture);
    if (!self->turns_matrices || cn_effect_helps(effect)) {
        candidate->alone = effect;
        candidate->is_transposed ^= self->turns_matrices;
    }
    return CORNU_OK;
}

cornu_status cn_probe_each(cn_scene *scene)
{
    search self = {scene};
    cornu_status status = CORNU_OK;
    for (int turns = 0; status == CORNU_OK && turns <= 1; turns++) {
        self.turns_matrices = turns;
        status = list_tried(&self);
        if (status == CORNU_OK)
            status =
                cn_scene_run(scene, (cn_trials){self.tried.count, plan_probe, judge_probe, &self});
    }
    free(self.tried.items);
    return status;
}

static size_t set_size(const search *self)
{
    return self->scene->candidates->count * sizeof(bool);
}

static cornu_status draw_proposal(search *self, cn_effect *effect)
{
    CN_TRY(cn_scene_draw(self->scene, (cn_trial){self->proposal}, &self->proposed));
    *effect = cn_effect_of(&self->scene->original, &self->picture, &self->proposed);
    return CORNU_OK;
}

static void adopt_proposal(search *self)
{
    const cn_snapshot old = self->picture;
    self->picture = self->proposed;
    self->proposed = old;
    memcpy(self->members, self->proposal, set_size(self));
}

static bool share_a_camera(const cn_upload *a, const cn_upload *b)
{
    return a->viewport == b->viewport && cn_matrix_same_depths(a->shape, b->shape);
}

/* A depth pass and the colour pass that tests against it are right only together, so no single step
 * finds them. They have the same near and far planes: each such family is tried as a whole. */
static cornu_status add_families(search *self)
{
    const cn_upload *const *examples = self->scene->examples;
    const uint32_t *tried = self->tried.items;
    for (size_t head = 0; head < self->tried.count; head++) {
        size_t size = 0, added = 0, first = head;
        memcpy(self->proposal, self->members, set_size(self));
        for (size_t i = self->tried.count; i-- > 0;)
            if (share_a_camera(examples[tried[i]], examples[tried[head]])) {
                first = i;
                size++;
                added += !self->members[tried[i]];
                self->proposal[tried[i]] = true;
            }
        if (first != head || size < 2 || added == 0)
            continue;
        cn_effect effect;
        CN_TRY(draw_proposal(self, &effect));
        if (cn_effect_helps(effect))
            adopt_proposal(self);
    }
    return CORNU_OK;
}

static void plan_toggle(void *argument, size_t index, cn_trial *trial)
{
    const search *self = argument;
    memcpy(trial->sheared, self->members, set_size(self));
    trial->sheared[self->tried.items[index]] ^= true;
}

static cornu_status judge_toggle(void *argument, size_t index, cn_snapshot *picture)
{
    const search *self = argument;
    const bool is_member = self->members[self->tried.items[index]];
    tried_at(self, index)->jointly =
        cn_effect_of(&self->scene->original, is_member ? picture : &self->picture,
                     is_member ? &self->picture : picture);
    return CORNU_OK;
}

/* Makes every change that would help on its own or, if together they do not, only the best. */
static cornu_status improve(search *self, bool *has_changed)
{
    CN_TRY(
        cn_scene_run(self->scene, (cn_trials){self->tried.count, plan_toggle, judge_toggle, self}));
    memcpy(self->proposal, self->members, set_size(self));
    size_t changes = 0, best = 0;
    double best_gain = -INFINITY;
    for (size_t i = 0; i < self->tried.count; i++) {
        const uint32_t candidate = self->tried.items[i];
        const cn_effect effect = tried_at(self, i)->jointly;
        self->proposal[candidate] = cn_effect_helps(effect);
        const double gain =
            (self->members[candidate] ? -1 : 1) * ((double)effect.mended - (double)effect.spoiled);
        if (self->proposal[candidate] == self->members[candidate])
            continue;
        changes++;
        best = gain > best_gain ? candidate : best;
        best_gain = fmax(best_gain, gain);
    }
    *has_changed = changes > 0;
    if (changes == 0)
        return CORNU_OK;
    cn_effect together;
    CN_TRY(draw_proposal(self, &together));
    if (changes > 1 && (double)together.mended - (double)together.spoiled < best_gain) {
        memcpy(self->proposal, self->members, set_size(self));
        self->proposal[best] ^= true;
        CN_TRY(draw_proposal(self, &together));
    }
    adopt_proposal(self);
    return CORNU_OK;
}

/* What is out of view or hidden in this frame needs stereo in others. It is taken on its values,
 * unless its program already has a projection: then it is an unused one. */
static bool is_like_a_member(const search *self, uint32_t candidate)
{
    const cn_upload *own = self->scene->examples[candidate];
    bool is_alike = false;
    for (size_t i = 0; i < self->scene->candidates->count; i++) {
        const cn_upload *other = self->scene->examples[i];
        if (!self->members[i])
            continue;
        const bool is_same_parameter = other->parameter == own->parameter;
        if (other->program == own->program && !is_same_parameter)
            return false;
        is_alike |= share_a_camera(own, other) && (own->pass == other->pass || is_same_parameter);
    }
    return is_alike;
}

static void give_verdicts(const search *self)
{
    for (size_t i = 0; i < self->tried.count; i++) {
        cn_candidate *candidate = tried_at(self, i);
        if (self->members[self->tried.items[i]])
            candidate->verdict = CN_SHIFTS;
        else if (!isnan(cn_effect_score(candidate->jointly)))
            candidate->verdict = CN_MISPLACES;
        else
            candidate->verdict =
                is_like_a_member(self, self->tried.items[i]) ? CN_LIKE_CAMERA : CN_UNSEEN;
    }
}

static cornu_status run_search(search *self)
{
    cn_scene *scene = self->scene;
    CN_TRY(list_tried(self));
    if (self->tried.count == 0)
        return CORNU_OK;
    for (size_t i = 0; i < scene->candidates->count; i++)
        self->members[i] = scene->examples[i] && cn_is_accepted(&scene->candidates->items[i]);
    for (size_t i = 0; i < self->tried.count; i++)
        self->members[self->tried.items[i]] =
            tried_at(self, i)->is_similar && cn_effect_helps(tried_at(self, i)->alone);
    CN_TRY(cn_scene_draw(scene, (cn_trial){self->members}, &self->picture));
    CN_TRY(add_families(self));
    bool has_changed = true;
    for (int round = 0; has_changed && round < MOST_ROUNDS; round++)
        CN_TRY(improve(self, &has_changed));
    give_verdicts(self);
    return CORNU_OK;
}

cornu_status cn_search_jointly(cn_scene *scene)
{
    search self = {scene};
    self.members = calloc(2, set_size(&self));
    if (!self.members)
        return cn_out_of_memory(scene->error);
    self.proposal = self.members + scene->candidates->count;
    const cornu_status status = run_search(&self);
    free(self.members);
    free(self.tried.items);
    free(self.picture.pixels.items);
    free(self.proposed.pixels.items);
    return status;
}
