/* The native methods of cornu.Native: the C interface, call for call.
 *
 * Handles travel as jlong. Text travels as UTF-8 in byte arrays, because JNI's own strings use
 * another encoding. A failed call throws CornuException with the context's message. */
#include <cornu/cornu.h>
#include <jni.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* JNI passes these two to every method. */
#define UNUSED __attribute__((unused))
#define CALLER JNIEnv *env UNUSED, jclass native UNUSED

static JavaVM *machine;

/* Held for good, so that Java never unloads code that the library's threads still run. */
static jclass native_class;
static jmethodID fail_method, warn_method;

static void *pointer(jlong handle)
{
    return (void *)(intptr_t)handle;
}

static jlong handle_of(const void *address)
{
    return (jlong)(intptr_t)address;
}

static jbyteArray to_java(JNIEnv *env, const char *text)
{
    const jsize length = text ? (jsize)strlen(text) : 0;
    jbyteArray bytes = text ? (*env)->NewByteArray(env, length) : NULL;
    if (bytes)
        (*env)->SetByteArrayRegion(env, bytes, 0, length, (const jbyte *)text);
    return bytes;
}

/* The Java side ends each text with a zero byte. Release with `give_back`. */
static char *borrow(JNIEnv *env, jbyteArray text)
{
    return text ? (char *)(*env)->GetByteArrayElements(env, text, NULL) : NULL;
}

static void give_back(JNIEnv *env, jbyteArray text, char *borrowed)
{
    if (borrowed)
        (*env)->ReleaseByteArrayElements(env, text, (jbyte *)borrowed, JNI_ABORT);
}

static struct sigaction java_handlers[SIGSYS + 1];

static bool has_java_handler(int number)
{
    struct sigaction now;
    return sigaction(number, NULL, &now) != 0 || now.sa_handler == java_handlers[number].sa_handler;
}

/* An OpenCL driver built on LLVM takes over the signal handlers when it starts or first compiles.
 * Java needs its own, for null pointers and divisions by zero. */
static void restore_handlers(void)
{
    if (has_java_handler(SIGSEGV) && has_java_handler(SIGFPE))
        return;
    for (int number = 1; number <= SIGSYS; number++)
        if (!has_java_handler(number))
            sigaction(number, &java_handlers[number], NULL);
}

/* Follows every call that can reach a device. */
static void check(JNIEnv *env, jlong context, cornu_status status)
{
    restore_handlers();
    if (status == CORNU_OK || (*env)->ExceptionCheck(env))
        return;
    jbyteArray message = to_java(env, cornu_context_error(pointer(context)));
    if (message)
        (*env)->CallStaticVoidMethod(env, native_class, fail_method, message);
}

static void pass_warning(const char *message, void *user_data UNUSED)
{
    JNIEnv *env = NULL;
    if ((*machine)->GetEnv(machine, (void **)&env, JNI_VERSION_1_8) != JNI_OK ||
        (*env)->ExceptionCheck(env))
        return;
    jbyteArray bytes = to_java(env, message);
    if (bytes)
        (*env)->CallStaticVoidMethod(env, native_class, warn_method, bytes);
    if (!(*env)->ExceptionCheck(env))
        (*env)->DeleteLocalRef(env, bytes);
}

static jbyteArray version(CALLER)
{
    return to_java(env, cornu_version());
}

static jlong descriptor_at(CALLER, jint index)
{
    return handle_of(cornu_descriptor_at((size_t)index));
}

static jbyteArray descriptor_get(CALLER, jlong descriptor, jbyteArray key)
{
    char *text = borrow(env, key);
    const char *value = text ? cornu_descriptor_get(pointer(descriptor), text) : NULL;
    give_back(env, key, text);
    return to_java(env, value);
}

static jlong descriptor_field(CALLER, jlong descriptor, jint role, jint index)
{
    return handle_of(cornu_descriptor_field(pointer(descriptor), (cornu_role)role, (size_t)index));
}

static jbyteArray field_get(CALLER, jlong field, jbyteArray key)
{
    char *text = borrow(env, key);
    const char *value = text ? cornu_field_get(pointer(field), text) : NULL;
    give_back(env, key, text);
    return to_java(env, value);
}

static jlong context_create(CALLER)
{
    cornu_context *context = cornu_context_create();
    if (context)
        cornu_context_on_warning(context, pass_warning, NULL);
    return handle_of(context);
}

static void context_release(CALLER, jlong context)
{
    cornu_context_release(pointer(context));
}

static void context_choose_device(CALLER, jlong context, jbyteArray device)
{
    char *text = borrow(env, device);
    if (text)
        check(env, context, cornu_context_set(pointer(context), "device", text));
    give_back(env, device, text);
}

static jbyteArray context_device(CALLER, jlong context)
{
    const char *identifier = NULL;
    const cornu_status status = cornu_context_device(pointer(context), &identifier, NULL);
    check(env, context, status);
    return status == CORNU_OK ? to_java(env, identifier) : NULL;
}

static jlong list_devices(CALLER, jlong context)
{
    cornu_table *devices = NULL;
    check(env, context, cornu_list_devices(pointer(context), &devices));
    return handle_of(devices);
}

static jlong operation_create(CALLER, jlong context, jbyteArray name)
{
    cornu_operation *operation = NULL;
    char *text = borrow(env, name);
    if (text)
        check(env, context, cornu_operation_create(pointer(context), text, &operation));
    give_back(env, name, text);
    return handle_of(operation);
}

static void operation_release(CALLER, jlong operation)
{
    cornu_operation_release(pointer(operation));
}

static void operation_set(CALLER, jlong context, jlong operation, jbyteArray name, jbyteArray value)
{
    char *name_text = borrow(env, name);
    char *value_text = name_text ? borrow(env, value) : NULL;
    if (name_text && (value_text || !value))
        check(env, context, cornu_operation_set(pointer(operation), name_text, value_text));
    give_back(env, value, value_text);
    give_back(env, name, name_text);
}

static jbyteArray operation_get(CALLER, jlong operation, jbyteArray name)
{
    char *text = borrow(env, name);
    const char *value = text ? cornu_operation_get(pointer(operation), text) : NULL;
    give_back(env, name, text);
    return to_java(env, value);
}

static void operation_request(CALLER, jlong context, jlong operation, jbyteArray port)
{
    char *text = borrow(env, port);
    if (text)
        check(env, context, cornu_operation_request(pointer(operation), text));
    give_back(env, port, text);
}

static void operation_check(CALLER, jlong context, jlong operation)
{
    check(env, context, cornu_operation_check(pointer(operation)));
}

static void operation_push(CALLER, jlong context, jlong operation, jbyteArray port, jlong input,
                           jboolean is_table)
{
    char *text = borrow(env, port);
    if (text)
        check(env, context,
              is_table ? cornu_operation_push_table(pointer(operation), text, pointer(input))
                       : cornu_operation_push(pointer(operation), text, pointer(input)));
    give_back(env, port, text);
}

static jlong operation_pull(CALLER, jlong context, jlong operation, jbyteArray port,
                            jboolean is_table)
{
    cornu_array *array = NULL;
    cornu_table *table = NULL;
    char *text = borrow(env, port);
    if (text)
        check(env, context,
              is_table ? cornu_operation_pull_table(pointer(operation), text, &table)
                       : cornu_operation_pull(pointer(operation), text, &array));
    give_back(env, port, text);
    return is_table ? handle_of(table) : handle_of(array);
}

static void operation_flush(CALLER, jlong context, jlong operation)
{
    check(env, context, cornu_operation_flush(pointer(operation)));
}

static void operation_reset(CALLER, jlong operation)
{
    cornu_operation_reset(pointer(operation));
}

static jlong array_create(CALLER, jlong context, jint dtype, jint height, jint width, jint channels,
                          jboolean pinned)
{
    const size_t shape[CORNU_AXES] = {1, (size_t)height, (size_t)width, (size_t)channels};
    cornu_array *array = NULL;
    check(env, context,
          cornu_array_create(pointer(context), (cornu_dtype)dtype, shape,
                             pinned ? CORNU_MEMORY_PINNED : CORNU_MEMORY_HOST, &array));
    return handle_of(array);
}

static void array_release(CALLER, jlong array)
{
    cornu_array_release(pointer(array));
}

static jint array_dtype(CALLER, jlong array)
{
    return (jint)cornu_array_dtype(pointer(array));
}

static jint array_extent(CALLER, jlong array, jint axis)
{
    return (jint)cornu_array_shape(pointer(array))[axis];
}

/* The array's own memory, which is dense, and not a copy. */
static jobject array_frame(CALLER, jlong context, jlong array, jint frame, jint bytes)
{
    void *data = NULL;
    const cornu_status status = cornu_array_data(pointer(context), pointer(array), &data);
    check(env, context, status);
    if (status != CORNU_OK)
        return NULL;
    return (*env)->NewDirectByteBuffer(env, (char *)data + (size_t)frame * (size_t)bytes, bytes);
}

static jdouble array_get(CALLER, jlong array, jbyteArray name)
{
    char *text = borrow(env, name);
    const double value = text ? cornu_array_get(pointer(array), text) : 0;
    give_back(env, name, text);
    return value;
}

static void array_set(CALLER, jlong context, jlong array, jbyteArray name, jdouble value)
{
    char *text = borrow(env, name);
    if (text)
        check(env, context, cornu_array_set(pointer(context), pointer(array), text, value));
    give_back(env, name, text);
}

static jlong median(CALLER, jlong context, jlongArray handles, jboolean is_lit, jlong dark)
{
    enum { MOST_FRAMES = 255 };
    cornu_array *frames[MOST_FRAMES], *result = NULL;
    const jsize count = (*env)->GetArrayLength(env, handles);
    for (jsize i = 0; i < count && i < MOST_FRAMES; i++) {
        jlong frame = 0;
        (*env)->GetLongArrayRegion(env, handles, i, 1, &frame);
        frames[i] = pointer(frame);
    }
    check(env, context,
          cornu_median(pointer(context), frames, (size_t)count, is_lit, pointer(dark), &result));
    return handle_of(result);
}

static jlong table_create(CALLER, jlong context)
{
    cornu_table *table = NULL;
    check(env, context, cornu_table_create(pointer(context), &table));
    return handle_of(table);
}

static void table_release(CALLER, jlong table)
{
    cornu_table_release(pointer(table));
}

static void table_add_column(CALLER, jlong context, jlong table, jbyteArray name, jint type)
{
    char *text = borrow(env, name);
    if (text)
        check(env, context,
              cornu_table_add_column(pointer(context), pointer(table), text,
                                     (cornu_column_type)type));
    give_back(env, name, text);
}

static void table_resize(CALLER, jlong context, jlong table, jint rows)
{
    check(env, context, cornu_table_resize(pointer(context), pointer(table), (size_t)rows));
}

static jint table_rows(CALLER, jlong table)
{
    return (jint)cornu_table_rows(pointer(table));
}

static jbyteArray table_column_name(CALLER, jlong table, jint column)
{
    return to_java(env, cornu_table_column_name(pointer(table), (size_t)column));
}

static jint table_column_type(CALLER, jlong table, jint column)
{
    return (jint)cornu_table_column_type(pointer(table), (size_t)column);
}

/* Reals and integers both have eight bytes. */
static jobject table_column_data(CALLER, jlong table, jint column)
{
    return (*env)->NewDirectByteBuffer(env, cornu_table_column_data(pointer(table), (size_t)column),
                                       (jlong)(cornu_table_rows(pointer(table)) * sizeof(double)));
}

static jbyteArray table_text(CALLER, jlong table, jint column, jint row)
{
    return to_java(env, cornu_table_text(pointer(table), (size_t)column, (size_t)row));
}

static void table_set_text(CALLER, jlong context, jlong table, jint column, jint row,
                           jbyteArray cell)
{
    char *text = borrow(env, cell);
    if (text)
        check(env, context,
              cornu_table_set_text(pointer(context), pointer(table), (size_t)column, (size_t)row,
                                   text));
    give_back(env, cell, text);
}

static const JNINativeMethod methods[] = {
    {"version", "()[B", version},
    {"descriptorAt", "(I)J", descriptor_at},
    {"descriptorGet", "(J[B)[B", descriptor_get},
    {"descriptorField", "(JII)J", descriptor_field},
    {"fieldGet", "(J[B)[B", field_get},
    {"contextCreate", "()J", context_create},
    {"contextRelease", "(J)V", context_release},
    {"contextChooseDevice", "(J[B)V", context_choose_device},
    {"contextDevice", "(J)[B", context_device},
    {"listDevices", "(J)J", list_devices},
    {"operationCreate", "(J[B)J", operation_create},
    {"operationRelease", "(J)V", operation_release},
    {"operationSet", "(JJ[B[B)V", operation_set},
    {"operationGet", "(J[B)[B", operation_get},
    {"operationRequest", "(JJ[B)V", operation_request},
    {"operationCheck", "(JJ)V", operation_check},
    {"operationPush", "(JJ[BJZ)V", operation_push},
    {"operationPull", "(JJ[BZ)J", operation_pull},
    {"operationFlush", "(JJ)V", operation_flush},
    {"operationReset", "(J)V", operation_reset},
    {"arrayCreate", "(JIIIIZ)J", array_create},
    {"arrayRelease", "(J)V", array_release},
    {"arrayDtype", "(J)I", array_dtype},
    {"arrayExtent", "(JI)I", array_extent},
    {"arrayFrame", "(JJII)Ljava/nio/ByteBuffer;", array_frame},
    {"arrayGet", "(J[B)D", array_get},
    {"arraySet", "(JJ[BD)V", array_set},
    {"median", "(J[JZJ)J", median},
    {"tableCreate", "(J)J", table_create},
    {"tableRelease", "(J)V", table_release},
    {"tableAddColumn", "(JJ[BI)V", table_add_column},
    {"tableResize", "(JJI)V", table_resize},
    {"tableRows", "(J)I", table_rows},
    {"tableColumnName", "(JI)[B", table_column_name},
    {"tableColumnType", "(JI)I", table_column_type},
    {"tableColumnData", "(JI)Ljava/nio/ByteBuffer;", table_column_data},
    {"tableText", "(JII)[B", table_text},
    {"tableSetText", "(JJII[B)V", table_set_text},
};

JNIEXPORT jint JNI_OnLoad(JavaVM *loading_machine, void *reserved UNUSED)
{
    JNIEnv *env = NULL;
    machine = loading_machine;
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &java_handlers[number]);
    if ((*machine)->GetEnv(machine, (void **)&env, JNI_VERSION_1_8) != JNI_OK)
        return JNI_ERR;
    jclass native = (*env)->FindClass(env, "cornu/Native");
    if (!native ||
        (*env)->RegisterNatives(env, native, methods, sizeof methods / sizeof *methods) != JNI_OK)
        return JNI_ERR;
    native_class = (*env)->NewGlobalRef(env, native);
    fail_method = native_class ? (*env)->GetStaticMethodID(env, native, "fail", "([B)V") : NULL;
    warn_method = fail_method ? (*env)->GetStaticMethodID(env, native, "warn", "([B)V") : NULL;
    return warn_method ? JNI_VERSION_1_8 : JNI_ERR;
}
