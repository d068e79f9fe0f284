/* The native methods of cornu.Native, but for those of jobs: the C interface, call for call. */
#include "bridge.h"
#include "job.h"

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

static jlong array_create(CALLER, jlong context, jint dtype, jint height, jint width, jint channels)
{
    const size_t shape[CORNU_AXES] = {1, (size_t)height, (size_t)width, (size_t)channels};
    cornu_array *array = NULL;
    check(
        env, context,
        cornu_array_create(pointer(context), (cornu_dtype)dtype, shape, CORNU_MEMORY_HOST, &array));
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

static jbyteArray array_quantity(CALLER, jlong array)
{
    return to_java(env, cornu_array_quantity(pointer(array)));
}

static void array_set(CALLER, jlong context, jlong array, jbyteArray name, jdouble value)
{
    char *text = borrow(env, name);
    if (text)
        check(env, context, cornu_array_set(pointer(context), pointer(array), text, value));
    give_back(env, name, text);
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
    {"arrayCreate", "(JIIII)J", array_create},
    {"arrayRelease", "(J)V", array_release},
    {"arrayDtype", "(J)I", array_dtype},
    {"arrayExtent", "(JI)I", array_extent},
    {"arrayFrame", "(JJII)Ljava/nio/ByteBuffer;", array_frame},
    {"arrayGet", "(J[B)D", array_get},
    {"arrayQuantity", "(J)[B", array_quantity},
    {"arraySet", "(JJ[BD)V", array_set},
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

JNIEXPORT jint JNI_OnLoad(JavaVM *machine, void *reserved UNUSED)
{
    JNIEnv *env = NULL;
    if ((*machine)->GetEnv(machine, (void **)&env, JNI_VERSION_1_8) != JNI_OK)
        return JNI_ERR;
    jclass native = (*env)->FindClass(env, "cornu/Native");
    const bool is_ready =
        native && start_bridge(machine, env, native) && register_job_methods(env, native) &&
        (*env)->RegisterNatives(env, native, methods, sizeof methods / sizeof *methods) == JNI_OK;
    return is_ready ? JNI_VERSION_1_8 : JNI_ERR;
}
