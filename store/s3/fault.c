#include "store/s3/fault.h"

#include "base/mem.h"
#include "base/text.h"

static const char renew[] = "renew the temporary credentials; new ones in the credentials file are "
                            "picked up without a restart";
static const char region[] = "check the bucket's region, and give it with --region";

static const struct {
    const char *code;
    bool blames_keys;
    const char *hint;
} faults[] = {
    {"AccessDenied", true,
     "check the key's permissions: it needs s3:GetObject, and s3:ListBucket, without which a "
     "missing object is a 403 too; a requester-pays bucket needs --requester-pays"},
    {"InvalidAccessKeyId", true, "check the access key (AWS_ACCESS_KEY_ID) and the endpoint"},
    {"SignatureDoesNotMatch", true,
     "check the secret key (AWS_SECRET_ACCESS_KEY), and that no proxy rewrites the host or path"},
    {"ExpiredToken", true, renew},
    {"TokenRefreshRequired", true, renew},
    {"InvalidToken", true, "check that AWS_SESSION_TOKEN belongs to the access key"},
    {"InvalidTokenId", true, "check that AWS_SESSION_TOKEN belongs to the access key"},
    {"RequestTimeTooSkewed", false, "set this machine's clock, for example with NTP"},
    {"AuthorizationHeaderMalformed", false, region},
    {"IllegalLocationConstraintException", false, region},
    {"InvalidRegion", false, region},
    {"PermanentRedirect", false, region},
    {"TemporaryRedirect", false, region},
    {"InvalidObjectState", false, "restore the object from its archive storage class"},
};

bool s3_fault_blames_kms(const char *code, const char *message)
{
    return text_starts_with(code, "KMS.") || strstr(message, "kms:") ||
           strstr(message, "customer master key");
}

const char *s3_fault_hint(const char *code, const char *message)
{
    if (s3_fault_blames_kms(code, message))
        return "the bucket is encrypted with a KMS key: check that the key is enabled, and allow "
               "kms:Decrypt on it";
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        if (text_equal(code, faults[i].code))
            return faults[i].hint;
    return NULL;
}

bool s3_fault_blames_keys(const char *code)
{
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        if (text_equal(code, faults[i].code))
            return faults[i].blames_keys;
    return false;
}

bool s3_fail_no_bucket(const Address *address, bool has_answered, Error *err)
{
    address_fail_missing(address, has_answered,
                         "check the bucket's name, --endpoint and --path-style", err);
    error_append(err, " (NoSuchBucket)");
    return false;
}
