/* A folder for a test program's files. */
#ifndef CN_TESTS_SCRATCH_H
#define CN_TESTS_SCRATCH_H

/* Makes it the current folder, and gives its path; NULL if that fails. */
const char *enter_scratch_folder(void);

/* Removes it with all that it holds. Gives 0 if that succeeds. */
int leave_scratch_folder(void);

#endif
