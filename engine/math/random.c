/* Streams are SplitMix64 (Steele, Lea and Flood, 2014). */
#include <tidings/numerics.h>

TdRandom td_random_stream(uint64_t seed, uint64_t trial, const char *purpose) {
  TdRandom random = {seed};
  random.state = td_random_bits(&random) ^ trial;
  for (; *purpose; purpose++)
    random.state = td_random_bits(&random) ^ (unsigned char)*purpose;
  random.state = td_random_bits(&random);
  return random;
}

uint64_t td_random_bits(TdRandom *random) {
  uint64_t bits = random->state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

double td_random_uniform(TdRandom *random) {
  return ((double)(td_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

size_t td_random_below(TdRandom *random, size_t count) {
  return (size_t)((unsigned __int128)td_random_bits(random) * count >> 64);
}

double td_random_normal(TdRandom *random) {
  return td_normal_quantile(td_random_uniform(random));
}
