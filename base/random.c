#include "base/random.h"

#include <sys/random.h>
#include <unistd.h>

Random random_from_system(void)
{
    Random random;

    if (getrandom(&random.state, sizeof random.state, 0) != sizeof random.state)
        random.state = (uint64_t)getpid();
    return random;
}

uint64_t random_next(Random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;

    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

uint64_t random_below(Random *random, uint64_t bound)
{
    return bound ? random_next(random) % bound : 0;
}

bool random_percent(Random *random, unsigned percent)
{
    return random_below(random, 100) < percent;
}
