/* Stands for the editor in a build without libmicrohttpd. */
#include "launch.h"

const char *launch_editor(cornu_context *context, const char *file, const editor_options *options)
{
    (void)context, (void)file, (void)options;
    return "this build has no editor, as libmicrohttpd was not found; install it "
           "(libmicrohttpd-dev on Debian and Ubuntu) and build again";
}
