/* The native methods of cornu.Native for jobs. */
#ifndef CORNU_JNI_JOB_H
#define CORNU_JNI_JOB_H

#include <jni.h>
#include <stdbool.h>

bool register_job_methods(JNIEnv *env, jclass native);

#endif
