// The schemes, in the server's order of preference. Each names a folder beside this file.
BLINDFETCH_SCHEME(lwe)
BLINDFETCH_SCHEME(xpir)
BLINDFETCH_SCHEME(seal)
BLINDFETCH_SCHEME(goldberg)
BLINDFETCH_SCHEME(trivial)
