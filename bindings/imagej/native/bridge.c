#include "bridge.h"

#include "os/signals.h"

#include <string.h>

static JavaVM *machine;

jclass native_class;
static jmethodID fail_method, warn_method;

jbyteArray to_java(JNIEnv *env, const char *text)
{
    const jsize length = text ? (jsize)strlen(text) : 0;
    jbyteArray bytes = text ? (*env)->NewByteArray(env, length) : NULL;
    if (bytes)
        (*env)->SetByteArrayRegion(env, bytes, 0, length, (const jbyte *)text);
    return bytes;
}

char *borrow(JNIEnv *env, jbyteArray text)
{
    return text ? (char *)(*env)->GetByteArrayElements(env, text, NULL) : NULL;
}

void give_back(JNIEnv *env, jbyteArray text, char *borrowed)
{
    if (borrowed)
        (*env)->ReleaseByteArrayElements(env, text, (jbyte *)borrowed, JNI_ABORT);
}

void check(JNIEnv *env, jlong context, cornu_status status)
{
    /* An OpenCL driver built on LLVM takes over Java's signal handlers when it starts or compiles.
     */
    cn_restore_handlers();
    if (status == CORNU_OK || (*env)->ExceptionCheck(env))
        return;
    jbyteArray message = to_java(env, cornu_context_error(pointer(context)));
    if (message)
        (*env)->CallStaticVoidMethod(env, native_class, fail_method, message);
}

JNIEnv *enter_java(void)
{
    JNIEnv *env = NULL;
    /* An OpenCL driver built on LLVM takes over Java's signal handlers when it starts or compiles.
     */
    cn_restore_handlers();
    const bool is_attached = (*machine)->GetEnv(machine, (void **)&env, JNI_VERSION_1_8) == JNI_OK;
    return is_attached && !(*env)->ExceptionCheck(env) ? env : NULL;
}

void pass_warning(const char *message, void *user_data UNUSED)
{
    JNIEnv *env = enter_java();
    if (!env)
        return;
    jbyteArray bytes = to_java(env, message);
    if (bytes)
        (*env)->CallStaticVoidMethod(env, native_class, warn_method, bytes);
    if (!(*env)->ExceptionCheck(env))
        (*env)->DeleteLocalRef(env, bytes);
}

bool start_bridge(JavaVM *loading_machine, JNIEnv *env, jclass native)
{
    machine = loading_machine;
    cn_remember_handlers();
    native_class = (*env)->NewGlobalRef(env, native);
    fail_method = native_class ? (*env)->GetStaticMethodID(env, native, "fail", "([B)V") : NULL;
    warn_method = fail_method ? (*env)->GetStaticMethodID(env, native, "warn", "([B)V") : NULL;
    return warn_method;
}
