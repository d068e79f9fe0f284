#include "job.h"

#include "bridge.h"

#include <jansson.h>

static jmethodID frame_method, progress_method;

static int report_progress(const cornu_job *job UNUSED, void *user_data UNUSED)
{
    JNIEnv *env = enter_java();
    if (env)
        (*env)->CallStaticVoidMethod(env, native_class, progress_method);
    return !env || (*env)->ExceptionCheck(env);
}

static cornu_status read_frame(size_t index, cornu_array **frame, void *source)
{
    JNIEnv *env = enter_java();
    if (!env)
        return CORNU_ERROR_STOPPED;
    const jlong array = (*env)->CallStaticLongMethod(env, native_class, frame_method,
                                                     (jint)handle_of(source), (jint)index);
    if ((*env)->ExceptionCheck(env))
        return CORNU_ERROR_STOPPED;
    *frame = pointer(array);
    return CORNU_OK;
}

static jlong job_create(CALLER, jlong context, jbyteArray operation)
{
    cornu_job *job = NULL;
    char *text = borrow(env, operation);
    if (text || !operation)
        check(env, context,
              text ? cornu_job_create(pointer(context), text, &job)
                   : cornu_job_create_flow(pointer(context), &job));
    give_back(env, operation, text);
    if (job)
        cornu_job_on_progress(job, report_progress, NULL);
    return handle_of(job);
}

static void job_release(CALLER, jlong job)
{
    cornu_job_release(pointer(job));
}

static void job_set(CALLER, jlong context, jlong job, jbyteArray name, jbyteArray value)
{
    char *name_text = borrow(env, name);
    char *value_text = name_text ? borrow(env, value) : NULL;
    if (value_text)
        check(env, context, cornu_job_set(pointer(job), name_text, value_text));
    give_back(env, value, value_text);
    give_back(env, name, name_text);
}

static void job_add_input(CALLER, jlong context, jlong job, jbyteArray path)
{
    char *text = borrow(env, path);
    if (text)
        check(env, context, cornu_job_add_input(pointer(job), text));
    give_back(env, path, text);
}

static void job_set_source(CALLER, jlong context, jlong job, jbyteArray port, jint frames,
                           jint source)
{
    char *text = borrow(env, port);
    if (text || !port)
        check(env, context,
              cornu_job_set_source(pointer(job), text, frames, read_frame, pointer(source)));
    give_back(env, port, text);
}

static void job_set_table(CALLER, jlong context, jlong job, jbyteArray port, jlong table)
{
    char *text = borrow(env, port);
    if (text || !port)
        check(env, context, cornu_job_set_table(pointer(job), text, pointer(table)));
    give_back(env, port, text);
}

static void job_request(CALLER, jlong context, jlong job, jbyteArray port)
{
    char *text = borrow(env, port);
    if (text || !port)
        check(env, context, cornu_job_request(pointer(job), text));
    give_back(env, port, text);
}

static void job_check(CALLER, jlong context, jlong job)
{
    check(env, context, cornu_job_check(pointer(job)));
}

static jbyteArray job_next(CALLER, jlong context, jlong job, jlongArray piece)
{
    const char *port = NULL;
    cornu_array *image = NULL;
    cornu_table *table = NULL;
    check(env, context, cornu_job_next(pointer(job), &port, &image, &table));
    jbyteArray name = (*env)->ExceptionCheck(env) ? NULL : to_java(env, port);
    if (name) {
        (*env)->SetLongArrayRegion(env, piece, 0, 2, (jlong[]){handle_of(image), handle_of(table)});
    } else {
        cornu_array_release(image);
        cornu_table_release(table);
    }
    return name;
}

static jdouble job_get(CALLER, jlong job, jbyteArray name)
{
    char *text = borrow(env, name);
    const double value = text ? cornu_job_get(pointer(job), text) : 0;
    give_back(env, name, text);
    return value;
}

/* Java has no reader of JSON. */
static jbyteArray job_parameter(CALLER, jlong job, jbyteArray name)
{
    json_t *record = json_loads(cornu_job_text(pointer(job), "parameters"), 0, NULL);
    char *text = borrow(env, name);
    const json_t *value = json_object_get(json_object_get(record, "parameters"), text);
    give_back(env, name, text);
    jbyteArray bytes = to_java(env, json_string_value(value));
    json_decref(record);
    return bytes;
}

bool register_job_methods(JNIEnv *env, jclass native)
{
    static const JNINativeMethod methods[] = {
        {"jobCreate", "(J[B)J", job_create},
        {"jobRelease", "(J)V", job_release},
        {"jobSet", "(JJ[B[B)V", job_set},
        {"jobAddInput", "(JJ[B)V", job_add_input},
        {"jobSetSource", "(JJ[BII)V", job_set_source},
        {"jobSetTable", "(JJ[BJ)V", job_set_table},
        {"jobRequest", "(JJ[B)V", job_request},
        {"jobCheck", "(JJ)V", job_check},
        {"jobNext", "(JJ[J)[B", job_next},
        {"jobGet", "(J[B)D", job_get},
        {"jobParameter", "(J[B)[B", job_parameter},
    };
    frame_method = (*env)->GetStaticMethodID(env, native, "frame", "(II)J");
    progress_method =
        frame_method ? (*env)->GetStaticMethodID(env, native, "progress", "()V") : NULL;
    return progress_method && (*env)->RegisterNatives(env, native, methods,
                                                      sizeof methods / sizeof *methods) == JNI_OK;
}
