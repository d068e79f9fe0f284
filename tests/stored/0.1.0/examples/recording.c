/* Detects over a whole recording, with an earlier run's parameters: recording INPUT CONFIG OUT */
#include <cornu/cornu.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    cornu_context *context = argc == 4 ? cornu_context_create() : NULL;
    if (!context) {
        fputs("usage: recording run2.cine run1.csv.json run2.csv\n", stderr);
        return 2;
    }
    cornu_job *job = NULL;
    const int failed = cornu_job_create(context, "holo.detect", &job) ||
                       cornu_job_add_input(job, argv[1]) || cornu_job_set(job, "config", argv[2]) ||
                       cornu_job_set(job, "output", argv[3]) || cornu_job_run(job);
    if (failed)
        fprintf(stderr, "%s\n", cornu_context_error(context));
    else
        printf("%.0f frames, %.0f skipped\n", cornu_job_get(job, "done"),
               cornu_job_get(job, "skipped"));
    cornu_job_release(job);
    cornu_context_release(context);
    return failed;
}
