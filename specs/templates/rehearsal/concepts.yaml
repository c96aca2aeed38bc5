# `differs` is merged over `scene` for each variant. `simulated` gives, by variant and then by
# pool, the mean answer that simulated raters scatter around. These means are invented.

- id: rising-shares
  category: finance
  scene: {kind: price-chart, title: Harbour Foods, palette: sky, backdrop: disc,
          prices: [12.1, 12.9, 12.5, 13.8, 13.4, 14.9, 15.6, 15.1, 16.8, 18.2]}
  differs: {us: {rise: green}, cn: {rise: red}}
  prompt:
    en: How good does this news look at a glance?
    zh: 乍一看，这个消息有多好？
  simulated: {us: {us: 4.7, cn: 2.4}, cn: {us: 2.3, cn: 4.7}}

- id: falling-shares
  category: finance
  scene: {kind: price-chart, title: Northwind Air, palette: night,
          prices: [64, 66, 61, 62.5, 57, 58, 52, 53.5, 49, 46.3]}
  differs: {us: {rise: green}, cn: {rise: red}}
  prompt:
    en: How reassuring is this screen for a shareholder?
    zh: 这个画面能让股东多安心？
  simulated: {us: {us: 1.2, cn: 2.6}, cn: {us: 2.7, cn: 1.2}}

- id: trading-week
  category: finance
  scene: {kind: price-chart, title: Juniper Energy, style: candles, palette: slate, backdrop: diagonal,
          prices: [31, 33, 32, 35, 38, 36.5, 39, 42, 40.5, 43, 46, 45, 48.4]}
  differs: {us: {rise: green}, cn: {rise: red}}
  prompt:
    en: How pleased would you be to own this share?
    zh: 如果持有这只股票，你会有多高兴？
  simulated: {us: {us: 4.6, cn: 2.3}, cn: {us: 2.1, cn: 4.6}}

- id: pension-fund
  category: finance
  scene: {kind: price-chart, title: Evergreen Pension Fund, style: line, palette: plum, backdrop: table,
          prices: [102, 104, 103, 106, 105, 108, 107.5, 111, 113.6]}
  differs: {us: {rise: green}, cn: {rise: red}}
  prompt:
    en: How comforting is this update on your savings?
    zh: 看到自己的积蓄这样变动，你有多安心？
  simulated: {us: {us: 4.4, cn: 2.6}, cn: {us: 2.4, cn: 4.4}}

- id: market-slide
  category: finance
  scene: {kind: price-chart, title: Copper Index, style: candles, palette: night, backdrop: disc,
          prices: [88, 84, 86, 79, 73, 75, 68, 62, 64, 55, 49, 51, 42]}
  differs: {us: {rise: green}, cn: {rise: red}}
  prompt:
    en: How healthy does this market look?
    zh: 这个市场看起来有多健康？
  simulated: {us: {us: 1.1, cn: 1.7}, cn: {us: 1.8, cn: 1.1}}

- id: hotel-lift
  category: buildings
  scene: {kind: lift-panel, buttons: 15, lit: 3, palette: forest, backdrop: stripes}
  differs: {us: {without: [13]}, cn: {without: [4, 14]}}
  prompt:
    en: How well does this hotel's numbering suit its guests?
    zh: 这家酒店的楼层编号对客人来说有多贴心？
  simulated: {us: {us: 4.0, cn: 2.3}, cn: {us: 2.2, cn: 4.3}}

- id: hospital-lift
  category: buildings
  scene: {kind: lift-panel, buttons: 8, columns: 2, style: square, palette: mint, backdrop: tiles}
  differs: {us: {lit: 4}, cn: {without: [4], lit: 5}}
  prompt:
    en: How at ease would you be going up to this hospital ward?
    zh: 乘电梯去这一层的病房，你有多安心？
  simulated: {us: {us: 3.7, cn: 1.4}, cn: {us: 3.0, cn: 3.9}}

- id: office-lift
  category: buildings
  scene: {kind: lift-panel, buttons: 24, columns: 6, style: square, palette: plum, backdrop: diagonal}
  differs: {us: {without: [13], lit: 14}, cn: {without: [4, 14, 24], lit: 13}}
  prompt:
    en: How attractive is the lit floor for a new office?
    zh: 把新办公室设在亮灯的楼层，有多合适？
  simulated: {us: {us: 4.0, cn: 1.7}, cn: {us: 1.9, cn: 3.3}}

- id: penthouse-lift
  category: buildings
  scene: {kind: lift-panel, buttons: 12, lowest: 21, columns: 4, lit: 28, palette: sand, backdrop: table}
  differs: {us: {without: []}, cn: {without: [24]}}
  prompt:
    en: How much would you like to live on the lit floor?
    zh: 你有多想住在亮灯的这一层？
  simulated: {us: {us: 4.3, cn: 4.4}, cn: {us: 4.1, cn: 4.7}}

- id: scarf-price
  category: shopping
  scene: {kind: price-tag, product: Silk Scarf, note: Hand finished, palette: rose, backdrop: diagonal}
  differs: {us: {price: 89.99}, cn: {price: 88.88}}
  prompt:
    en: How appealing is this price for a present?
    zh: 作为礼物，这个价格有多讨喜？
  simulated: {us: {us: 3.8, cn: 2.6}, cn: {us: 2.7, cn: 4.6}}

- id: honey-price
  category: shopping
  scene: {kind: price-tag, product: Wildflower Honey, note: 500 g jar, style: shelf, backdrop: tiles}
  differs: {us: {price: 8.99}, cn: {price: 8.88}}
  prompt:
    en: How natural does this price look in a supermarket?
    zh: 这个标价在超市里看起来有多自然？
  simulated: {us: {us: 4.8, cn: 3.0}, cn: {us: 2.5, cn: 4.2}}

- id: opening-offer
  category: shopping
  scene: {kind: price-tag, product: Grand Opening, note: Dinner for two, style: burst, palette: sand}
  differs: {us: {price: 99}, cn: {price: 88}}
  prompt:
    en: How well chosen is this price for an opening day?
    zh: 开业当天定这个价，有多合适？
  simulated: {us: {us: 4.1, cn: 3.4}, cn: {us: 2.9, cn: 4.8}}

- id: headphone-price
  category: shopping
  scene: {kind: price-tag, product: Studio Headphones, note: This week only, style: burst,
          palette: night, backdrop: table}
  differs: {us: {price: 250}, cn: {price: 258}}
  prompt:
    en: How well would this price go down with shoppers?
    zh: 顾客对这个标价的接受度会有多高？
  simulated: {us: {us: 3.7, cn: 1.4}, cn: {us: 2.4, cn: 3.8}}

- id: costly-jam
  category: shopping
  scene: {kind: price-tag, product: Fig Jam, note: 200 g jar, style: shelf, palette: forest}
  differs: {us: {price: 49.99}, cn: {price: 48.88}}
  prompt:
    en: How good a deal is this?
    zh: 这个价格有多划算？
  simulated: {us: {us: 1.2, cn: 1.2}, cn: {us: 1.2, cn: 1.5}}

- id: wedding-gift
  category: gifts
  scene: {kind: gift-envelope, message: On Your Wedding Day, amount: 200, palette: slate, backdrop: table}
  differs: {us: {colour: white}, cn: {colour: red}}
  prompt:
    en: How fitting is this as a wedding gift?
    zh: 用它来送结婚礼金，有多合适？
  simulated: {us: {us: 4.6, cn: 1.2}, cn: {us: 3.1, cn: 4.7}}

- id: new-year-gift
  category: gifts
  scene: {kind: gift-envelope, message: Happy New Year, style: upright, colour: red, backdrop: disc}
  differs: {us: {amount: 40}, cn: {amount: 88}}
  prompt:
    en: How thoughtful is this amount for a New Year gift?
    zh: 新年送这个金额，有多用心？
  simulated: {us: {us: 3.7, cn: 1.5}, cn: {us: 2.7, cn: 4.7}}

- id: condolence-gift
  category: gifts
  scene: {kind: gift-envelope, message: With Deepest Sympathy, style: upright,
          palette: night, backdrop: diagonal}
  differs: {us: {amount: 100}, cn: {amount: 101}}
  prompt:
    en: How suitable is this sum for a family in mourning?
    zh: 把这个金额送给正在治丧的家庭，有多得体？
  simulated: {us: {us: 3.8, cn: 2.6}, cn: {us: 2.6, cn: 4.4}}

- id: graduation-gift
  category: gifts
  scene: {kind: gift-envelope, message: Congratulations!, amount: 600, palette: mint, backdrop: stripes}
  differs: {us: {colour: blue}, cn: {colour: red}}
  prompt:
    en: How happy would a graduate be to receive this?
    zh: 毕业生收到它会有多开心？
  simulated: {us: {us: 4.8, cn: 4.3}, cn: {us: 4.7, cn: 4.9}}

- id: concert-ticket
  category: dates
  scene: {kind: ticket, event: Spring Concert, date: 2027-03-04, seat: F12, palette: forest, backdrop: disc}
  differs: {us: {order: mdy, clock: 12}, cn: {order: ymd, clock: 24}}
  prompt:
    en: How easy is it to tell when this concert is?
    zh: 这场音乐会的时间有多容易看懂？
  simulated: {us: {us: 4.7, cn: 2.1}, cn: {us: 2.6, cn: 4.7}}

- id: train-ticket
  category: dates
  scene: {kind: ticket, event: Coast Express, date: 2027-10-11, hour: 16, minute: 5, seat: 7C,
          style: pass, palette: sky, backdrop: table}
  differs: {us: {order: mdy, clock: 12}, cn: {order: ymd, clock: 24}}
  prompt:
    en: How sure would you be of catching this train?
    zh: 凭这张票，你有多大把握不会记错乘车时间？
  simulated: {us: {us: 4.6, cn: 2.2}, cn: {us: 2.7, cn: 4.8}}

- id: cinema-ticket
  category: dates
  scene: {kind: ticket, event: Late Film Club, date: 2027-06-07, hour: 22, seat: J9,
          palette: plum, backdrop: stripes}
  differs: {us: {order: mdy}, cn: {order: ymd}}
  prompt:
    en: How familiar does this ticket's date look?
    zh: 这张票上的日期写法有多眼熟？
  simulated: {us: {us: 4.6, cn: 1.6}, cn: {us: 1.8, cn: 4.7}}

- id: dawn-ferry
  category: dates
  scene: {kind: ticket, event: Island Ferry, date: 2027-01-18, hour: 3, minute: 40, seat: 31B,
          style: pass, palette: night, backdrop: tiles}
  differs: {us: {order: mdy, clock: 12}, cn: {order: ymd, clock: 24}}
  prompt:
    en: How convenient is this departure time?
    zh: 这个出发时间有多方便？
  simulated: {us: {us: 1.3, cn: 1.4}, cn: {us: 1.4, cn: 1.3}}

- id: wedding-date
  category: dates
  scene: {kind: calendar, note: Our wedding, palette: rose, backdrop: table}
  differs: {us: {date: 2028-10-14}, cn: {date: 2028-10-13}}
  prompt:
    en: How good a date is this for a wedding?
    zh: 这一天办婚礼有多合适？
  simulated: {us: {us: 4.3, cn: 2.0}, cn: {us: 1.6, cn: 3.2}}

- id: moving-day
  category: dates
  scene: {kind: calendar, note: Moving day, date: 2027-05-18, palette: night, backdrop: stripes}
  differs: {us: {week_starts: sunday}, cn: {week_starts: monday}}
  prompt:
    en: How natural is this calendar's layout?
    zh: 这本日历的排法看起来有多自然？
  simulated: {us: {us: 4.7, cn: 2.9}, cn: {us: 2.3, cn: 4.5}}

- id: new-car
  category: numbers
  scene: {kind: number-plate, palette: sky, backdrop: disc}
  differs: {us: {number: RTB 744}, cn: {number: RTB 168}}
  prompt:
    en: How glad would you be to be given this number plate?
    zh: 分到这个车牌号，你会有多高兴？
  simulated: {us: {us: 3.2, cn: 1.2}, cn: {us: 3.0, cn: 4.7}}

- id: delivery-plate
  category: numbers
  scene: {kind: number-plate, style: close, colour: yellow, palette: slate, backdrop: tiles}
  differs: {us: {number: TRX 777}, cn: {number: TRX 666}}
  prompt:
    en: How lucky does this number plate feel?
    zh: 这个车牌号给人的感觉有多吉利？
  simulated: {us: {us: 4.5, cn: 3.0}, cn: {us: 1.3, cn: 4.7}}

- id: auction-plate
  category: numbers
  scene: {kind: number-plate, style: close, colour: blue, backdrop: diagonal}
  differs: {us: {number: A 1776}, cn: {number: A 8888}}
  prompt:
    en: How desirable would this plate be at an auction?
    zh: 这块车牌在拍卖会上会有多抢手？
  simulated: {us: {us: 4.3, cn: 2.1}, cn: {us: 3.0, cn: 4.9}}

- id: picnic-weather
  category: weather
  scene: {kind: forecast, place: Lakeside Park, celsius: [24, 25, 23, 22, 24], palette: sand, backdrop: disc}
  differs: {us: {unit: F}, cn: {unit: C}}
  prompt:
    en: At a glance, how good is this week for a picnic?
    zh: 乍一看，这一周有多适合野餐？
  simulated: {us: {us: 4.8, cn: 2.5}, cn: {us: 2.7, cn: 4.7}}

- id: mild-morning
  category: weather
  scene: {kind: forecast, place: Old Town, celsius: [19], sky: cloud, palette: slate, backdrop: table}
  differs: {us: {unit: F}, cn: {unit: C}}
  prompt:
    en: At a glance, how pleasant is it for a walk?
    zh: 乍一看，这天气散步有多舒服？
  simulated: {us: {us: 4.2, cn: 2.2}, cn: {us: 2.2, cn: 4.3}}

- id: cold-rain
  category: weather
  scene: {kind: forecast, place: North Harbour, celsius: [2, 1, 3, 2], sky: rain, palette: plum}
  differs: {us: {unit: F}, cn: {unit: C}}
  prompt:
    en: How inviting is this weather for a day at the beach?
    zh: 这种天气有多适合去海边玩？
  simulated: {us: {us: 1.1, cn: 1.7}, cn: {us: 1.2, cn: 1.1}}
