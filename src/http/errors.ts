// What went wrong with a request, told from the codes of Node and undici.
export const codeOf = (error: unknown): string => String((error as NodeJS.ErrnoException).code);

export const isSilence = (error: unknown): boolean => /^UND_ERR_\w+_TIMEOUT$/.test(codeOf(error));

export const isConnectionLost = (error: unknown): boolean =>
  /^UND_ERR_(SOCKET|RES_CONTENT_LENGTH_MISMATCH)/.test(codeOf(error));

export const isUntrusted = (error: unknown): boolean => /CERT|SIGNATURE|ISSUER/.test(codeOf(error));

export const HOW_TO_TRUST = "To trust a company's authority, name its PEM file in proxy.ca.";
