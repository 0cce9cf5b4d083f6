// IBM's EBCDIC code pages, which iconv-lite lacks. A test holds them to the system's iconv.

/** The bytes below 0x40, alike in every page. 0x15 is a mainframe's line end, and reads as a line feed like 0x25. */
const CONTROLS = Buffer.from(
  "000102039c09867f978d8e0b0c0d0e0f101112139d0a08871819928f1c1d1e1f" +
    "80818283840a171b88898a8b8c050607909116939495960498999a9b14159e1a",
  "hex",
).toString("latin1");

/** The bytes from 0x40 to 0xFE in code page 37. */
const US =
  " \u00a0âäàáãåçñ¢.<(+|&éêëèíîïìß!$*);¬-/ÂÄÀÁÃÅÇÑ¦,%_>?øÉÊËÈÍÎÏÌ`:#@'=\"" +
  "Øabcdefghi«»ðýþ±°jklmnopqrªºæ¸Æ¤µ~stuvwxyz¡¿ÐÝÞ®^£¥·©§¶¼½¾[]¯¨´×" +
  "{ABCDEFGHI\u00adôöòóõ}JKLMNOPQR¹ûüùúÿ\\÷STUVWXYZ²ÔÖÒÓÕ0123456789³ÛÜÙÚ";

/** Code page 37, with each character of `from` replaced by the one at its place in `to`. */
const changed = (from: string, to: string) => () => [...US].map((each) => to[from.indexOf(each)] ?? each).join("");

const PAGES: Record<number, () => string> = {
  37: () => US,
  273: changed("ä¢|ß!¬Ä¦@~^§[]{ö}ü\\ÖÜ", "{Ä!~Ü^[ö§ß¢@¬|ä¦ü}Ö\\]"),
  277: changed("å¢|!$¬Å¦ø#@ØæÆ¤~^[]{}ü", "}#!¤Å^$ø¦ÆØ@{[]ü¢¬|æå~"),
  278: changed("äå¢|é!$¬ÄÅ¦`#@¤~^§[]{ö}üÖÉ\\", "{}§!`¤Å^#$öéÄÖ]ü¢[¬|ä¦å~@\\É"),
  280: changed("àç¢|éèì!¬¦`#@°~^£§[]{ò}ù\\", "{\\°!]}~é^òù£§[ì¢#@¬|à¦è`ç"),
  284: changed("ñ¢!Ñ¦#~^[]¨", "¦[]#ñÑ¨¢^!~"),
  285: changed("¢$~^£[¯", "$£¯¢[^~"),
  297: changed("àç¢|éè!¬¦`#@°µ~^£§[]¨{}ù\\", "@\\°!{}§^ùµ£à[`¨¢#]¬|~éè¦ç"),
  500: changed("¢|!¬^[]", "[!]^¢¬|"),
  871: changed("¢|!¬`@ðþæÆ~ÐÞ^[]´{ö}\\Ö", "Þ!ÆÖðÐ`{}]ö@[¢¬|\\þ~æ´^"),
  1047: changed("¬Ý^[]¨", "^[¬Ý¨]"),
  1026: changed('ç¢|!$¬Ç¦`#@"ðýþ¸~ÐÝÞ^[]¯{ö}ü\\ÖÜ', '{Ç!Ğİ^[şıÖŞÜ}`¦˛ö]$@¢¬|—ç~ğ\\ü#"'),
  870: () =>
    " \u00a0âäţáăčçć[.<(+!&éęëůíîľĺß]$*);^-/ÂÄ˝ÁĂČÇĆ|,%_>?ˇÉĘËŮÍÎĽĹ`:#@'=\"" +
    "˘abcdefghiśňđýřş°jklmnopqrłńš¸˛¤ą~stuvwxyzŚŇĐÝŘŞ·ĄżŢŻ§žźŽŹŁŃŠ¨´×" +
    "{ABCDEFGHI\u00adôöŕóő}JKLMNOPQRĚűüťúě\\÷STUVWXYZďÔÖŔÓŐ0123456789ĎŰÜŤÚ",
  1025: () =>
    " \u00a0ђѓёєѕіїј[.<(+!&љњћќўџЪ№Ђ]$*);^-/ЃЁЄЅІЇЈЉ|,%_>?ЊЋЌ\u00adЎЏюаб`:#@'=\"" +
    "цabcdefghiдефгхийjklmnopqrклмнопя~stuvwxyzрстужвьызшэщчъЮАБЦДЕФГ" +
    "{ABCDEFGHIХИЙКЛМ}JKLMNOPQRНОПЯРС\\§STUVWXYZТУЖВЬЫ0123456789ЗШЭЩЧ",
};

/** 1140 to 1149 are these, with the euro sign in place of `¤`. */
const WITH_EURO = [37, 273, 277, 278, 280, 284, 285, 297, 500, 871];

function pageOf(name: string): (() => string) | undefined {
  const number = Number(/^(?:cp|ibm|ebcdic|ccsid)[-_ ]?(\d{2,5})$/i.exec(name)?.[1]);
  const older = WITH_EURO[number - 1140];
  return older === undefined ? PAGES[number] : () => PAGES[older]!().replace("¤", "€");
}

export const isEbcdic = (name: string): boolean => pageOf(name) !== undefined;

/** The character of each of the 256 bytes. */
export const ebcdicCharacters = (name: string): string => `${CONTROLS}${pageOf(name)!()}\x9f`;
