#include "linking/assign.h"

#include <math.h>
#include <stdlib.h>

/* A search that has met this many columns takes the best end that it knows. Only a crowd that no
 * method could link gets so far. */
enum { MAX_REACHED = 512 };

typedef struct column {
    double price; /* the dual variable: what a row gives up to hold this column */
    double loss;  /* in a search: the least loss of a path to here */
    int32_t owner, via;
    int32_t reached_by; /* the row whose search last came here */
} column;

typedef struct search {
    cn_choice *rows;
    column *columns;
    int32_t start;
    int32_t reached[MAX_REACHED]; /* the first `settled` have their final loss */
    int reached_count, settled;
    /* The cheapest path so far that ends by leaving a row without a column. */
    double least_loss;
    int32_t loser;
} search;

static double profit_of(const search *path, int32_t row)
{
    const cn_choice *choice = &path->rows[row];
    for (int i = 0; i < choice->count; i++)
        if (choice->columns[i] == choice->chosen)
            return choice->gains[i] - path->columns[choice->chosen].price;
    return 0;
}

/* `loss` is that of a path that leaves the row with nothing. */
static void extend(search *path, int32_t row, double loss)
{
    if (loss < path->least_loss) {
        path->least_loss = loss;
        path->loser = row;
    }
    const double settled_loss =
        path->settled ? path->columns[path->reached[path->settled - 1]].loss : -INFINITY;
    const cn_choice *choice = &path->rows[row];
    for (int i = 0; i < choice->count; i++) {
        column *next = &path->columns[choice->columns[i]];
        /* Rounding must not reopen a settled column. */
        const double through = fmax(loss - choice->gains[i] + next->price, settled_loss);
        if (next->reached_by != path->start) {
            if (path->reached_count == MAX_REACHED)
                continue;
            path->reached[path->reached_count++] = choice->columns[i];
            next->reached_by = path->start;
        } else if (through >= next->loss) {
            continue;
        }
        next->loss = through;
        next->via = row;
    }
}

/* Gives the free column that ends the best path, or -1 if it ends with path->loser. */
static int32_t explore(search *path)
{
    extend(path, path->start, 0);
    while (path->settled < path->reached_count) {
        int best = path->settled;
        for (int i = best + 1; i < path->reached_count; i++)
            if (path->columns[path->reached[i]].loss < path->columns[path->reached[best]].loss)
                best = i;
        const int32_t index = path->reached[best];
        const column *nearest = &path->columns[index];
        if (nearest->loss >= path->least_loss)
            break;
        if (nearest->owner < 0) {
            path->least_loss = nearest->loss;
            return index;
        }
        path->reached[best] = path->reached[path->settled];
        path->reached[path->settled++] = index;
        extend(path, nearest->owner, nearest->loss + profit_of(path, nearest->owner));
    }
    return -1;
}

static void add_row(search *path, int32_t start)
{
    path->start = start;
    path->reached_count = path->settled = 0;
    path->least_loss = INFINITY;
    path->rows[start].chosen = -1;
    int32_t taken = explore(path);
    for (int i = 0; i < path->settled; i++) {
        column *contested = &path->columns[path->reached[i]];
        contested->price += path->least_loss - contested->loss;
    }
    for (int32_t row = taken < 0 ? path->loser : path->columns[taken].via;;) {
        const int32_t freed = path->rows[row].chosen;
        path->rows[row].chosen = taken;
        if (taken >= 0)
            path->columns[taken].owner = row;
        if (freed < 0)
            return;
        taken = freed;
        row = path->columns[freed].via;
    }
}

bool cn_assign(cn_choice *rows, int row_count, int column_count)
{
    search path = {.rows = rows, .columns = calloc((size_t)column_count + 1, sizeof(column))};
    if (!path.columns)
        return false;
    for (int i = 0; i < column_count; i++)
        path.columns[i] = (column){.owner = -1, .reached_by = -1};
    for (int32_t row = 0; row < row_count; row++)
        add_row(&path, row);
    free(path.columns);
    return true;
}
