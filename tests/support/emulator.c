#include "tests/support/emulator.h"

#include <inttypes.h>

#include "base/random.h"
#include "store/http/client.h"
#include "store/url.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

const char *emulator_new_folder(void)
{
    Random random = random_from_system();

    return env_text("test-%016" PRIx64, random_next(&random));
}

/* Azurite is written to with a SAS that the script made, so no signing code is shared. */
void emulator_put(Emulator emulator, const char *key, Slice content)
{
    bool is_azure = emulator == EMULATOR_AZURE;
    const char *endpoint = env_need(is_azure ? "TEST_AZURE_ENDPOINT" : "TEST_GCS_ENDPOINT");
    Buffer url = {0};
    Error err = {0};
    HttpReply reply;

    buffer_printf(&url, "%s/box/", endpoint);
    url_encode_path(key, &url);
    if (is_azure)
        buffer_printf(&url, "?%s", env_need("TEST_AZURE_WRITER_SAS"));
    HttpCall call = {.method = "PUT",
                     .url = url.data,
                     .headers =
                         "Content-Type: application/octet-stream\nx-ms-blob-type: BlockBlob\n",
                     .body = content,
                     .direct = true};
    /* The GCS emulator takes an empty object only as a multipart upload. */
    if (!is_azure && content.size == 0) {
        buffer_truncate(&url, 0);
        buffer_printf(&url, "%s/upload/storage/v1/b/box/o?uploadType=multipart", endpoint);
        url_add_parameter(&url, "name", key);
        call = (HttpCall){.method = "POST",
                          .url = url.data,
                          .headers = "Content-Type: multipart/related; boundary=b\n",
                          .body = slice_of("--b\r\n\r\n{}\r\n--b\r\n\r\n\r\n--b--\r\n"),
                          .direct = true};
    }
    HttpClient *client = http_client_new(0, NULL, &err);
    require_ok(http_send(client, &call, &reply, &err), err);
    assert_in_range(reply.status, 200, 201);
    http_reply_free(&reply);
    http_client_free(client);
    buffer_free(&url);
}

const char *emulator_url(Emulator emulator, const char *prefix)
{
    if (emulator == EMULATOR_GCS) {
        setenv("STORAGE_EMULATOR_HOST", url_after_scheme(env_need("TEST_GCS_ENDPOINT")), 1);
        return env_text("gs://box/%s", prefix);
    }
    const char *host = url_after_scheme(env_need("TEST_AZURE_ENDPOINT"));
    setenv("AZURE_STORAGE_ACCOUNT", "tailrace", 1);
    return env_text("azblob://box/%s?domain=%.*s&protocol=http", prefix, (int)strcspn(host, "/"),
                    host);
}
