/* Keys from a profile's credential_process. */
#include "base/command.h"
#include "store/aws/sources.h"

bool keys_from_process(const char *command, AwsKeys *out, Error *err)
{
    /* Its stderr may hold secrets. */
    ShellCommand call = {.line = command,
                         .quiet = true,
                         .hint = "run the profile's credential_process by hand to see why"};
    Buffer output = {0};
    bool ok = command_run(&call, &output, err) && keys_from_json(buffer_slice(&output), out, err);

    buffer_wipe(&output);
    return ok || WRAP(err, "credential_process");
}
