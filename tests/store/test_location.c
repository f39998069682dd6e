/* Locations as people paste them. These only rewrite text; nothing is sent. */
#include "store/location.h"
#include "tests/support/unit.h"

typedef struct {
    const char *name; /* the location */
    char *(*rewrite)(const char *location);
    const char *result; /* may be NULL */
} Case;

#define AZURE_ID "%2Fsubscriptions%2F1%2Fproviders%2FMicrosoft.Storage%2FstorageAccounts%2Fme"

static const Case cases[] = {
    {"/b/shop/lineage.json", location_without_catalog, "/b/shop/"},
    {"lineage.json", location_without_catalog, "."},
    {"s3://b/p/lineage.json.sig?region=a/b", location_without_catalog, "s3://b/p/?region=a/b"},
    {"s3://lineage.json", location_without_catalog, "s3://lineage.json"},
    {"https://h/old-lineage.json", location_without_catalog, "https://h/old-lineage.json"},

    {"store/seg-1798197923476", location_enclosing_chain, "store"},
    {"seg-merged-d3c3ba5c", location_enclosing_chain, "."},
    {"gs://b/seg-1798197923476/manifests/incr-1.json", location_enclosing_chain, "gs://b"},
    {"/b/shop/manifest.json", location_enclosing_chain, "/b/shop"},
    {"/chunks", location_enclosing_chain, "/"},
    {"/b/seg-eu", location_enclosing_chain, NULL},
    {"/b/seg-2", location_enclosing_chain, NULL},
    {"/b/chunks/shop", location_enclosing_chain, NULL},
    {"s3://chunks", location_enclosing_chain, NULL},

    {"https://s3.console.aws.amazon.com/s3/buckets/b?region=eu-west-1&prefix=a+b/it's/&tab=x",
     location_respell, "s3://b/a%20b/it%27s?region=eu-west-1"},
    {"eu-west-1.console.aws.amazon.com/s3/object/b?prefix=p%2Flineage.json", location_respell,
     "s3://b/p"},
    {"https://console.amazonaws.cn/s3/home", location_respell, "s3://BUCKET/PREFIX"},
    {"https://dash.cloudflare.com/a1/r2/default/buckets/b?prefix=p%2F", location_respell,
     "s3://b/p?region=auto&endpoint=a1.r2.cloudflarestorage.com"},
    {"https://console.cloud.google.com/storage/browser/b/p;tab=objects?project=x", location_respell,
     "gs://b/p"},
    {"https://console.cloud.google.com/storage/browser/_details/b/p/lineage.json", location_respell,
     "gs://b/p"},
    {"https://storage.cloud.google.com/b/p/?authuser=1", location_respell, "gs://b/p"},
    {"https://portal.azure.com/#view/Microsoft_Azure_Storage/ContainerMenuBlade/~/overview/"
     "storageAccountId/" AZURE_ID "/path/box/etag/1",
     location_respell, "azblob://box?storage_account=me"},
    {"https://portal.azure.com/#@t/resource/providers/Microsoft.Storage/storageAccounts/me/"
     "overview",
     location_respell, "azblob://CONTAINER/PREFIX?storage_account=me"},
    {"abfss://box@me.dfs.core.windows.net/p", location_respell,
     "azblob://box/p?storage_account=me"},
    {"arn:aws:s3:::b/p/", location_respell, "s3://b/p"},
    {"S3A://b/p", location_respell, "s3://b/p"},
    {"s3a://key:secret@b/p", location_respell, "s3://BUCKET/PREFIX"},
    {"gs:/b/p", location_respell, "gs://b/p"},
    {"az://box/p", location_respell, "azblob://box/p"},
    {"s3://b/p", location_respell, NULL},
    {"https://cdn.test/console.aws.amazon.com", location_respell, NULL},
    {"wasbi", location_respell, NULL},
    {"/backups", location_respell, NULL},

    {"https://b.c.s3.eu-west-1.amazonaws.com/p/", location_of_web_address, "s3://b.c/p"},
    {"https://s3.eu-west-1.amazonaws.com/b/p", location_of_web_address, "s3://b/p"},
    {"https://storage.googleapis.com/b/p", location_of_web_address, "gs://b/p"},
    {"https://me.blob.core.windows.net/box/p", location_of_web_address,
     "azblob://box/p?storage_account=me"},
    {"https://cdn.test/b/p", location_of_web_address, NULL},
};

static void is_rewritten(void **state)
{
    const Case *c = *state;
    char *result = c->rewrite(c->name);

    assert_string_equal(result ? result : "NULL", c->result ? c->result : "NULL");
    free(result);
}

int main(void)
{
    return RUN_TABLE(cases, is_rewritten);
}
