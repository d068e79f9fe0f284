#include "device/profile.h"

#include "core/table.h"
#include "device/backend.h"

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

static void add_time(cn_profile *profile, const char *kernel, double began)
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
    profile->records[i].seconds += cn_seconds() - began;
}

double cn_profile_begin(const cn_device *device)
{
    return device->profile ? cn_seconds() : 0;
}

void cn_profile_end(cn_device *device, const char *kernel, double began)
{
    if (!device->profile || !cn_device_ready(device))
        return;
    device->failure = device->backend->finish(device);
    add_time(device->profile, kernel, began);
}

void cn_device_stage(cn_device *device, const char *name)
{
    cn_profile *profile = device->profile;
    if (!profile)
        return;
    if (profile->stage)
        add_time(profile, "", profile->stage_began);
    profile->stage = name;
    profile->stage_began = cn_seconds();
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
