/* The input is a catalog, and perhaps a NUL and its signature. */
#include "base/scan.h"
#include "chain/crypto/signature.h"
#include "tests/fuzz/fuzz.h"

static void check_links(const Catalog *catalog)
{
    expect(catalog->link_count > 0 && catalog_extends(catalog, catalog));
    for (size_t i = 0; i < catalog->link_count; i++) {
        const Segment *segment = &catalog->segments[catalog_segment_of(catalog, i)];
        expect(i >= segment->first_link && i < segment->first_link + segment->link_count);
        expect(store_key_is_safe(catalog->keys[i]));
        expect(catalog_id_hint(catalog, i).size <= 16);
    }
    expect(catalog_guess(catalog, "", catalog->keys[0]) != CATALOG_NO_LINK);
}

static void check_signature(const Catalog *catalog, Slice text)
{
    Object signature = {.status = OBJECT_FOUND};
    Signing signing = {0};
    Error err = {0};

    buffer_append(&signature.body, text.data, text.size);
    if (!signature_adopt_scheme(&signing, &signature, &err) ||
        !signature_check_catalog(&signing, catalog, &signature, &err))
        expect_refusal(err);
    buffer_free(&signature.body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Slice input = {(const char *)data, size};
    Error err = {0};
    Catalog *catalog = catalog_parse(scan_until(&input, '\0'), &err);

    if (catalog) {
        check_links(catalog);
        check_signature(catalog, input);
    } else {
        expect_refusal(err);
    }
    catalog_release(catalog);
    return 0;
}
