/* chain/scan.h: another name for base/scan.h, which programs outside this tree may include. */
#pragma once

#include "base/scan.h"
