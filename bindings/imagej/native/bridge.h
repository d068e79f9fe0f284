/* What passes between Java and C.
 *
 * Handles travel as jlong. Text travels as UTF-8 in byte arrays, because JNI's own strings use
 * another encoding. A failed call throws CornuException with the context's message. */
#ifndef CORNU_JNI_BRIDGE_H
#define CORNU_JNI_BRIDGE_H

#include <cornu/cornu.h>
#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* JNI passes these two to every method. */
#define UNUSED __attribute__((unused))
#define CALLER JNIEnv *env UNUSED, jclass native UNUSED

/* cornu.Native. Held for good, so that Java never unloads code that the library's threads run. */
extern jclass native_class;

bool start_bridge(JavaVM *machine, JNIEnv *env, jclass native);

static inline void *pointer(jlong handle)
{
    return (void *)(intptr_t)handle;
}

static inline jlong handle_of(const void *address)
{
    return (jlong)(intptr_t)address;
}

jbyteArray to_java(JNIEnv *env, const char *text);

/* The Java side ends each text with a zero byte. Release with `give_back`. */
char *borrow(JNIEnv *env, jbyteArray text);
void give_back(JNIEnv *env, jbyteArray text, char *borrowed);

/* Follows every call that can reach a device. */
void check(JNIEnv *env, jlong context, cornu_status status);

/* Begins a handler. NULL while an exception is on its way out, which then takes no more calls. */
JNIEnv *enter_java(void);

void pass_warning(const char *message, void *user_data);

#endif
