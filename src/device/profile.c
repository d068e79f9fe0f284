#include "device/profile.h"

#include "core/table.h"

#include <stdlib.h>
#include <string.h>

/* Far more than there are kernels. */
enum { MAX_RECORDS = 1024 };

typedef struct record {
    const char *stage, *kernel;
    int64_t calls;
    double seconds;
} record;

struct cn_profile {
    const char *stage;
    double stage_began;
    size_t count;
    record records[MAX_RECORDS];
};

cn_profile *cn_profile_create(void)
{
    return calloc(1, sizeof(cn_profile));
}

void cn_profile_add(cn_profile *profile, const char *kernel, double seconds)
{
    const char *stage = profile->stage ? profile->stage : "";
    size_t i = 0;
    while (i < profile->count && (strcmp(profile->records[i].stage, stage) != 0 ||
                                  strcmp(profile->records[i].kernel, kernel) != 0))
        i++;
    if (i == MAX_RECORDS)
        return;
    if (i == profile->count)
        profile->records[profile->count++] = (record){stage, kernel, 0, 0};
    profile->records[i].calls++;
    profile->records[i].seconds += seconds;
}

void cn_profile_stage(cn_profile *profile, const char *name, double now_s)
{
    if (profile->stage)
        cn_profile_add(profile, "", now_s - profile->stage_began);
    profile->stage = name;
    profile->stage_began = now_s;
}

static cornu_status fill_table(const cn_profile *profile, cornu_table *table, cn_error *error)
{
    CN_TRY(cn_table_resize(table, profile->count, error));
    for (size_t row = 0; row < profile->count; row++) {
        const record *entry = &profile->records[row];
        CN_TRY(cn_table_set_text(table, 0, row, entry->stage, error));
        CN_TRY(cn_table_set_text(table, 1, row, entry->kernel, error));
        table->columns[2].integers[row] = entry->calls;
        table->columns[3].reals[row] = 1e3 * entry->seconds;
    }
    return CORNU_OK;
}

cornu_status cn_profile_take(cn_profile *profile, cornu_table **table, cn_error *error)
{
    static const cn_column_spec columns[] = {{"stage", CORNU_COLUMN_TEXT},
                                             {"kernel", CORNU_COLUMN_TEXT},
                                             {"calls", CORNU_COLUMN_INTEGER},
                                             {"time_ms", CORNU_COLUMN_REAL}};
    CN_TRY(cn_table_create(columns, CN_COUNT(columns), table, error));
    if (!profile)
        return CORNU_OK;
    const cornu_status status = fill_table(profile, *table, error);
    profile->count = 0;
    return cn_table_keep_if_ok(status, table);
}
